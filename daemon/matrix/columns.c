#include "matrix/columns.h"

#include <string.h>

#include "formats/matrix/table_names.h"
#include "matrix/points.h"

#define NOT_FOUND UINT64_MAX

struct matching {
    uint64_t *order; /* for each fixed column, the moved one of that name */
    uint64_t found;
    const char *displaced; /* a name that is not in the same place in both, or NULL */
};

static bool find_order(struct matching *matching, const struct operand *fixed,
                       const struct operand *moved, struct task *task, struct error *error)
{
    if (!task_host_enter(task, error))
        return false;
    struct blob *index = names_index(fixed->names, task, error);
    bool going = index;
    memset(matching->order, 0xff, fixed->columns * sizeof(uint64_t)); /* NOT_FOUND */
    const char *name = NULL, *opposite = NULL;
    for (size_t column = 0; going && column < moved->columns; column++) {
        name = names_next(moved->names, name);
        opposite = names_next(fixed->names, opposite);
        size_t place = column;
        bool is_known = strcmp(name, opposite) == 0 ||
                        names_find(index, (struct text){ name, name + strlen(name) }, &place) == 1;
        if (is_known && matching->order[place] == NOT_FOUND) {
            matching->order[place] = column;
            matching->found++;
        }
        if (is_known && place != column)
            matching->displaced = name;
        going = task_host_turn(task, error);
    }
    blob_release(index);
    task_host_leave(task);
    return going;
}

static bool reorder(struct operand *operand, const uint64_t *order, struct task *task,
                    struct error *error)
{
    blob_release(operand->names);
    operand->names = NULL;
    operand->stored = NULL;
    return points_map(operand,
                      (struct points_change){ operand->f64, operand->columns, .order = order },
                      task, error);
}

bool columns_match(const struct problem *problem, const struct operand *fixed,
                   struct operand *moved, struct error *error)
{
    if (!fixed->names || !moved->names)
        return true;
    const struct call *call = problem->result.call;
    struct blob *order = blob_new(fixed->columns * sizeof(uint64_t), "the columns", error);
    struct matching matching = { order ? order->data : NULL };
    bool done = order && find_order(&matching, fixed, moved, call->task, error);
    if (done && matching.displaced && matching.found == fixed->columns)
        done = reorder(moved, matching.order, call->task, error);
    else if (done && matching.displaced && !args_find(call->args, "columns"))
        done = fail(error, STATUS_INVALID,
                    "a and b have the column '%.40s' in different places, and other names differ; "
                    "name the ones to use with `columns`, or say columns=0- to go by place",
                    matching.displaced);
    blob_release(order);
    return done;
}

bool columns_match_any(struct problem *problem, struct error *error)
{
    struct operand *a = &problem->a, *b = &problem->b;
    return a->rows < b->rows ? columns_match(problem, b, a, error)
                             : columns_match(problem, a, b, error);
}

bool columns_put_latitude_first(struct operand *operand, struct task *task, struct error *error)
{
    if (!operand->names || operand->columns != 2)
        return true;
    const char *first = names_next(operand->names, NULL),
               *second = names_next(operand->names, first);
    bool is_reversed =
        (strcasestr(first, "lon") || strcasestr(first, "lng")) && strcasestr(second, "lat");
    return !is_reversed || reorder(operand, (uint64_t[]){ 1, 0 }, task, error);
}
