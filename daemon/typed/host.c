#include "typed/host.h"

#include "base/clock.h"
#include "scheduler/task.h"

#define WHAT "the reference orbit"

bool typed_take_turn(struct task *task, struct error *error)
{
    return task_host_turn(task, error);
}

void *typed_table_resize(struct blob **table, size_t size, struct error *error)
{
    if (*table ? !blob_resize(*table, size, WHAT, error) : !(*table = blob_new(size, WHAT, error)))
        return NULL;
    return (*table)->data;
}

bool typed_count_memory(struct blob **count, size_t size, struct error *error)
{
    blob_release(*count);
    return (*count = blob_count(size, WHAT, error));
}

void typed_release(struct blob *blob)
{
    blob_release(blob);
}

double typed_now(void)
{
    return clock_now();
}
