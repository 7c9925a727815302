#include "scheduler/uploads.h"

#include <stdlib.h>

#include "scheduler/internal.h"

/* A run of one piece, whose output nobody waits for. */
struct transfer {
    struct task task;
    struct run *run;
};

/* Only the first GPU: a small product is one piece, and the others can still read the buffer. */
static struct worker *receiver(struct scheduler *scheduler)
{
    struct worker *found = NULL;
    pthread_mutex_lock(&scheduler->lock);
    for (int i = 0; i < scheduler->list.count && !found; i++) {
        struct worker *worker = &scheduler->workers[i];
        if (worker->report.state == DEVICE_READY && !worker->device.host_memory)
            found = worker;
    }
    pthread_mutex_unlock(&scheduler->lock);
    return found;
}

struct blob *upload_buffer(struct scheduler *scheduler, size_t bytes)
{
    struct worker *worker = receiver(scheduler);
    struct block *block = worker ? allocator_take_upload(&worker->allocator, bytes) : NULL;
    return block ? allocator_wrap(block, bytes, &(struct error){ 0 }) : NULL;
}

static enum step send_arrived(struct piece *piece)
{
    piece_mirror_start(piece, piece->inputs[0], *(const size_t *)piece->recipe);
    return STEP_DONE;
}

struct transfer *transfer_begin(struct scheduler *scheduler, struct blob *buffer, size_t arrived)
{
    struct worker *worker = receiver(scheduler);
    struct transfer *transfer = worker ? malloc(sizeof *transfer) : NULL;
    if (!transfer)
        return NULL;
    struct plan plan = { .units = 1,
                         .step = send_arrived,
                         .recipe = &arrived,
                         .recipe_size = sizeof arrived,
                         .inputs = { buffer } };
    task_init(&transfer->task, scheduler, PRIORITY_INTERACTIVE, 0);
    transfer->run = run_open_on(&transfer->task, worker->index, &plan, &(struct error){ 0 });
    return transfer;
}

void transfer_end(struct transfer *transfer)
{
    if (transfer)
        run_close(transfer->run);
    free(transfer);
}
