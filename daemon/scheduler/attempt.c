/* The devices' side of a run: each attempt takes a slot, and fills it or gives it back. */
#include <stdlib.h>

#include "scheduler/internal.h"

void run_release(struct run *run)
{
    if (--run->holders > 0)
        return;
    for (int i = 0; i < PLAN_MAX_INPUTS; i++)
        blob_release(run->plan.inputs[i]);
    free((void *)run->plan.recipe);
    free(run);
}

/* The front of a slot that is to be done again, or else of what has not been cut. */
static struct slot *take_slot(struct run *run, const struct worker *worker)
{
    struct slot *again = sharing_slot_to_redo(run, worker);
    uint64_t most = again ? again->output.count : run->plan.units - run->units_cut;
    uint64_t count = sharing_piece_units(run, worker, most);
    if (again && count == most) {
        run->units_to_redo -= count;
        return again;
    }
    struct slot *slot = calloc(1, sizeof *slot);
    if (!slot)
        return NULL;
    run->slot_count++;
    if (!again) {
        slot->output = (struct output){ run->units_cut, count };
        run->units_cut += count;
        STAILQ_INSERT_TAIL(&run->slots, slot, link);
        return slot;
    }
    again->recuts = 0;
    *slot = *again;
    slot->output = (struct output){ again->output.first + count, most - count };
    STAILQ_INSERT_AFTER(&run->slots, again, slot, link);
    again->output.count = count;
    run->units_to_redo -= count;
    return again;
}

static void wake_task(struct run *run)
{
    run->has_news = true;
    pthread_cond_signal(&run->changed);
}

static void run_fail(struct run *run, const struct error *error)
{
    if (!run->error.status)
        run->error = *error;
    wake_task(run);
}

struct attempt *attempt_begin(struct run *run, struct worker *worker)
{
    struct attempt *attempt = calloc(1, sizeof *attempt + run->plan.state_size);
    struct slot *slot = attempt ? take_slot(run, worker) : NULL;
    if (!slot) {
        free(attempt);
        run_fail(run, &(struct error){ STATUS_BUSY, "out of memory" });
        return NULL;
    }
    attempt->piece = (struct piece){ slot->output.first,
                                     slot->output.count,
                                     run->plan.recipe,
                                     run->plan.inputs,
                                     attempt->state,
                                     .device = &worker->device,
                                     .allocator = &worker->allocator };
    attempt->run = run;
    attempt->slot = slot;
    slot->attempt = attempt;
    run->holders++;
    return attempt;
}

static struct slot *leave_slot(struct attempt *attempt)
{
    struct slot *slot = attempt->slot;
    if (slot)
        slot->attempt = NULL;
    attempt->slot = NULL;
    return slot;
}

void attempt_succeed(struct attempt *attempt)
{
    struct run *run = attempt->run;
    struct slot *slot = leave_slot(attempt);
    if (!slot)
        return;
    slot->output.bytes = blob_retain(attempt->piece.output);
    slot->output.tag = attempt->piece.tag;
    slot->progress = 1;
    run->bytes_waiting += slot->output.bytes->size;
    run->scheduler->bytes_waiting += slot->output.bytes->size;
    if (slot == STAILQ_FIRST(&run->slots))
        wake_task(run);
}

void attempt_withdraw(struct attempt *attempt)
{
    struct slot *slot = leave_slot(attempt);
    if (!slot)
        return;
    slot->progress = 0;
    attempt->run->units_to_redo += slot->output.count;
    scheduler_wake_workers(attempt->run->scheduler);
}

void attempt_fail(struct attempt *attempt, const struct worker *worker, const struct error *error)
{
    struct slot *slot = attempt->slot;
    if (!slot)
        return;
    /* One more try only: a piece that breaks devices must not break them all. */
    bool may_pass = error->status == STATUS_DEVICE || error->status == STATUS_BUSY;
    if (slot->failed_on || !may_pass || attempt->run->only_device != ANY_DEVICE)
        run_fail(attempt->run, error);
    slot->failed_on = worker;
    attempt_withdraw(attempt);
}

void attempt_free(struct attempt *attempt)
{
    piece_end(&attempt->piece);
    run_release(attempt->run);
    free(attempt);
}
