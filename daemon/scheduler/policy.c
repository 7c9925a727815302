/* Which run a device serves next.
 *
 * This is start-time fair queueing. Each run has a virtual time that advances with the device time
 * it uses, faster for a job, and the earliest goes next. So equals share, requests go ahead of
 * jobs, and since newcomers start at the present and not at zero, nothing starves.
 *
 * Public runs have a queue of their own, which competes with the others as one run. So their number
 * does not change their share. */
#include <math.h>

#include "scheduler/internal.h"

#define JOB_PACE 16         /* beside a request, a job gets a seventeenth of the time */
#define PUBLIC_PACE 4       /* and all public work together a fifth */
#define URGENT_SECONDS 0.05 /* of each device; a request that has had more is no frame or tile */

/* Of the scratch that crowds a device, each priority may hold this part whatever the others do. */
#define SCRATCH_SHARE_DIVISOR 8
#define SMALL_SCRATCH (256 * KIB) /* always allowed: a connection takes as much */

static struct fair_queue *queue_of(const struct run *run)
{
    return run->priority == PRIORITY_PUBLIC ? &run->scheduler->public_queue
                                            : &run->scheduler->queue;
}

void policy_enter(struct run *run)
{
    struct scheduler *scheduler = run->scheduler;
    struct fair_queue *queue = queue_of(run);
    run->virtual_time = fmax(run->virtual_time, queue->present);
    if (queue->runs++ == 0 && run->priority == PRIORITY_PUBLIC)
        scheduler->public_virtual_time =
            fmax(scheduler->public_virtual_time, scheduler->queue.present);
}

void policy_leave(struct run *run)
{
    queue_of(run)->runs--;
}

/* The virtual time by which a run competes with those of other priorities. */
static double outer_time(const struct run *run)
{
    return run->priority == PRIORITY_PUBLIC ? run->scheduler->public_virtual_time
                                            : run->virtual_time;
}

static bool goes_before(const struct run *a, const struct run *b)
{
    return a->priority == b->priority ? a->virtual_time < b->virtual_time
                                      : outer_time(a) < outer_time(b);
}

/* Parked pieces keep their scratch for as long as they last. Once they crowd the device, each extra
 * piece may take half of what is left of a reserve, so a smaller one always finds room (Choudhury
 * and Hahne, "Dynamic queue length thresholds for shared-memory packet switches", 1998). */
size_t policy_scratch_allowance(const struct worker *worker, enum priority priority)
{
    bool is_crowded = allocator_is_crowded(&worker->allocator);
    if (!is_crowded && priority != PRIORITY_PUBLIC)
        return SIZE_MAX;
    uint64_t share = worker->allocator.crowded_at / SCRATCH_SHARE_DIVISOR, held = 0, extra = 0;
    const struct attempt *attempt;
    LIST_FOREACH (attempt, &worker->attempts, link)
        if (attempt->run->priority == priority)
            *(attempt->is_extra ? &extra : &held) += attempt->piece.scratch_bytes;
    return held <= share ? SIZE_MAX : MAX((share - MIN(extra, share)) / 2, SMALL_SCRATCH);
}

bool policy_is_urgent(const struct run *run)
{
    return run->priority != PRIORITY_JOB &&
           run->seconds < URGENT_SECONDS * run->scheduler->list.count;
}

static bool has_work_for(const struct run *run, struct worker *worker, size_t scratch_allowance)
{
    const struct share *share = &run->shares[worker->index];
    return share->parked ||
           (share->scratch_wanted <= scratch_allowance && sharing_wants_piece(run, worker));
}

/* One that is parked, while others of its run are in streams. */
static bool has_light_piece(const struct run *run, const struct worker *worker)
{
    const struct attempt *attempt;
    if (run->shares[worker->index].in_streams)
        LIST_FOREACH (attempt, &worker->attempts, link)
            if (attempt->run == run && !attempt->in_stream && sharing_is_light(attempt, worker))
                return true;
    return false;
}

/* Time spent idle earns no credit. */
static void start_turn(struct fair_queue *queue, double *virtual_time)
{
    *virtual_time = queue->present = fmax(queue->present, *virtual_time);
}

struct run *policy_choose(struct worker *worker)
{
    int bulk_streams = 0, heavy_streams = 0;
    size_t allowances[PRIORITIES];
    double earliest_above[PRIORITIES]; /* of the runs in streams that have a higher priority */
    for (int priority = 0; priority < PRIORITIES; priority++) {
        allowances[priority] = policy_scratch_allowance(worker, priority);
        earliest_above[priority] = INFINITY;
    }
    for (int i = 0; i < worker->device.streams; i++) {
        const struct stream *stream = &worker->streams[i];
        if (!stream->attempt)
            continue;
        bulk_streams += !stream->urgent;
        heavy_streams += !stream->urgent && !sharing_is_light(stream->attempt, worker);
        const struct run *run = stream->attempt->run;
        for (int below = (int)run->priority + 1; below < PRIORITIES; below++)
            earliest_above[below] = fmin(earliest_above[below], outer_time(run));
    }

    struct scheduler *scheduler = worker->scheduler;
    struct run *chosen = NULL, *run;
    TAILQ_FOREACH (run, &scheduler->runs, link) {
        bool is_full = sharing_fills_device(worker, bulk_streams,
                                            has_light_piece(run, worker) ? 0 : heavy_streams);
        /* Streams share the hardware, so a lower priority waits even while some are free. */
        bool held_back =
            (is_full && !policy_is_urgent(run)) || outer_time(run) > earliest_above[run->priority];
        if (!held_back && (!chosen || goes_before(run, chosen)) &&
            has_work_for(run, worker, allowances[run->priority]))
            chosen = run;
    }
    if (chosen) {
        start_turn(queue_of(chosen), &chosen->virtual_time);
        if (chosen->priority == PRIORITY_PUBLIC)
            start_turn(&scheduler->queue, &scheduler->public_virtual_time);
    }
    return chosen;
}

void policy_charge(struct run *run, double seconds)
{
    run->seconds += seconds;
    run->own_seconds += seconds;
    run->virtual_time += seconds * (run->priority == PRIORITY_JOB ? JOB_PACE : 1);
    /* The present moves on even if every run ends after one turn. */
    queue_of(run)->present += seconds / (queue_of(run)->runs + 1);
    if (run->priority == PRIORITY_PUBLIC)
        run->scheduler->public_virtual_time += seconds * PUBLIC_PACE;
}
