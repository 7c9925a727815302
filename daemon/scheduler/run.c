/* The task's side of a run: devices fill its slots in any order, and it empties the first. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "scheduler/internal.h"

/* One picture has this many runs open. With more, the cores may be needed, so no task spins. */
#define FEW_RUNS 3

static bool is_worth_spinning_for(const struct run *run)
{
    const struct scheduler *scheduler = run->scheduler;
    for (int i = 0; i < scheduler->list.count; i++)
        if (scheduler->workers[i].device.synchronous) /* it computes on these cores */
            return false;
    return policy_is_urgent(run) && scheduler->run_count <= FEW_RUNS;
}

struct run *run_open_on(struct task *task, int device, const struct plan *plan, struct error *error)
{
    struct scheduler *scheduler = task->scheduler;
    struct run *run = calloc(1, sizeof *run + scheduler->list.count * sizeof *run->shares);
    void *recipe = malloc(MAX(plan->recipe_size, 1));
    if (!run || !recipe) {
        free(run);
        free(recipe);
        return no_memory(error);
    }
    *run = (struct run){ scheduler,
                         task,
                         *plan,
                         task->priority,
                         device,
                         .holders = 1,
                         .changed = PTHREAD_COND_INITIALIZER };
    run->plan.recipe = plan->recipe_size ? memcpy(recipe, plan->recipe, plan->recipe_size) : recipe;
    for (int i = 0; i < PLAN_MAX_INPUTS; i++)
        if (blob_retain(plan->inputs[i]) && plan->preload)
            run->input_bytes += allocator_block_size(plan->inputs[i]->size);
    STAILQ_INIT(&run->slots);

    pthread_mutex_lock(&scheduler->lock);
    run->seconds = task->device_seconds;
    run->virtual_time = task->virtual_time;
    task->ran_unspoiled |= !scheduler->spoiled;
    policy_enter(run);
    TAILQ_INSERT_TAIL(&scheduler->runs, run, link);
    scheduler->run_count++;
    run->spin_until = is_worth_spinning_for(run) ? clock_now() + SPIN_SECONDS : 0;
    struct worker *taker = sharing_sole_taker(run);
    if (taker)
        scheduler_wake(taker);
    else
        scheduler_wake_workers(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    return run;
}

struct run *run_open(struct task *task, const struct plan *plan, struct error *error)
{
    return run_open_on(task, ANY_DEVICE, plan, error);
}

static struct output pop_slot(struct run *run)
{
    struct slot *slot = STAILQ_FIRST(&run->slots);
    struct output output = slot->output;
    if (slot->attempt)
        slot->attempt->slot = NULL;
    if (output.bytes) {
        run->bytes_waiting -= output.bytes->size;
        run->scheduler->bytes_waiting -= output.bytes->size;
    }
    STAILQ_REMOVE_HEAD(&run->slots, link);
    run->slot_count--;
    free(slot);
    return output;
}

void run_close(struct run *run)
{
    if (!run)
        return;
    struct scheduler *scheduler = run->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    TAILQ_REMOVE(&scheduler->runs, run, link);
    scheduler->run_count--;
    policy_leave(run);
    run->task->device_seconds = run->seconds;
    run->task->virtual_time = run->virtual_time;
    if (run->slot_count)
        scheduler_wake_workers(scheduler);
    while (run->slot_count)
        blob_release(pop_slot(run).bytes);
    pthread_mutex_unlock(&scheduler->lock);
    run_release(run);
}

double run_seconds(struct run *run)
{
    pthread_mutex_lock(&run->scheduler->lock);
    double seconds = run->own_seconds;
    pthread_mutex_unlock(&run->scheduler->lock);
    return seconds;
}

bool run_has_more(const struct run *run)
{
    return run->units_taken < run->plan.units;
}

static void report_progress(const struct run *run)
{
    double units = (double)run->units_taken;
    const struct slot *slot;
    STAILQ_FOREACH (slot, &run->slots, link)
        units += slot->progress * (double)slot->output.count;
    if (!run->plan.silent)
        task_advance(run->task, units / (double)run->plan.units);
}

/* A piece that found no memory has left its slot, to be done again if the task can wait. */
static bool outwait_failure(struct run *run, struct error *error)
{
    *error = run->error;
    if (error->status != STATUS_BUSY)
        return false;
    pthread_mutex_unlock(&run->scheduler->lock);
    bool waited = memory_wait(error);
    pthread_mutex_lock(&run->scheduler->lock);
    if (waited) {
        run->error.status = STATUS_OK;
        scheduler_wake_workers(run->scheduler);
    }
    return waited;
}

static bool can_go_on(struct run *run, struct error *error)
{
    const struct scheduler *scheduler = run->scheduler;
    if (run->error.status && !outwait_failure(run, error))
        return false;
    /* STATUS_BUSY invites a second try, so it is not for work that may have broken a device. */
    bool may_have_spoiled = scheduler->spoiled && run->task->ran_unspoiled;
    const struct device_report *last = &scheduler->workers[MAX(run->only_device, 0)].report;
    if (run->only_device == ANY_DEVICE ? !health_count(scheduler, DEVICE_READY)
                                       : last->state != DEVICE_READY)
        return fail(error, may_have_spoiled ? STATUS_DEVICE : STATUS_BUSY,
                    "no device is left; %s: %s", last->info.id, last->problem);
    return true;
}

static bool await_first_slot(struct run *run, struct error *error)
{
    while (task_check(run->task, error)) {
        if (run->slot_count && STAILQ_FIRST(&run->slots)->output.bytes)
            return true;
        health_find_hung(run->scheduler);
        if (!can_go_on(run, error))
            break;
        run->has_news = false;
        if (clock_now() < run->spin_until)
            clock_spin(&run->has_news, &run->scheduler->lock, run->spin_until);
        else
            clock_wait(&run->changed, &run->scheduler->lock, TASK_POLL_SECONDS);
        report_progress(run);
    }
    return false;
}

bool run_next(struct run *run, struct output *output, struct error *error)
{
    pthread_mutex_lock(&run->scheduler->lock);
    bool ready = await_first_slot(run, error);
    if (ready) {
        *output = pop_slot(run);
        run->units_taken += output->count;
        report_progress(run);
        if (run->units_cut < run->plan.units)
            scheduler_wake_workers(run->scheduler);
    }
    pthread_mutex_unlock(&run->scheduler->lock);
    return ready;
}

bool run_each(struct task *task, const struct plan *plan,
              bool (*take)(void *context, struct output, struct error *), void *context,
              struct error *error)
{
    struct run *run = run_open(task, plan, error);
    bool going = run;
    for (struct output output; going && run_has_more(run);)
        going = run_next(run, &output, error) && take(context, output, error);
    run_close(run);
    return going;
}

bool run_on_device(struct task *task, int index, const struct plan *plan, struct output *output,
                   struct error *error)
{
    struct run *run = run_open_on(task, index, plan, error);
    bool done = run && run_next(run, output, error);
    run_close(run);
    return done;
}
