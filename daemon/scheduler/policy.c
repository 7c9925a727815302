/* Which run a device serves next, and how large a piece it takes.
 *
 * This is start-time fair queueing. Each run has a virtual time that advances with the device time
 * it uses, faster for a job, and the earliest goes next. So equals share, requests go ahead of
 * jobs, and since newcomers start at the present and not at zero, nothing starves. */
#include <math.h>

#include "base/memory.h"
#include "scheduler/internal.h"

#define JOB_PACE 16         /* beside a request, a job gets a seventeenth of the time */
#define URGENT_SECONDS 0.05 /* a request that has had more is no longer a frame or a tile */

/* Enough to overlap one piece's kernels with the copies of two others. Other streams are kept for
 * urgent pieces, which are too small to fill a GPU. */
#define BULK_STREAMS 3

/* For each device: how far finished pieces may run ahead of their reader. */
#define WINDOW_SLOTS 32
#define WINDOW_BYTES (48 * MIB)

bool policy_is_urgent(const struct run *run)
{
    return run->priority == PRIORITY_INTERACTIVE && run->seconds < URGENT_SECONDS;
}

static bool window_has_room(const struct run *run)
{
    const struct scheduler *scheduler = run->scheduler;
    int devices = scheduler->list.count;
    return run->slot_count == 0 || (run->slot_count < WINDOW_SLOTS * devices &&
                                    run->bytes_waiting < WINDOW_BYTES * devices &&
                                    scheduler->bytes_waiting < memory_limit() / 8);
}

static bool has_work_for(const struct run *run, const struct worker *worker)
{
    const struct share *share = &run->shares[worker->index];
    if (share->parked)
        return true;
    if (run->error.status || share->in_streams >= BULK_STREAMS ||
        allocator_is_crowded(&worker->allocator) ||
        (run->only_device != ANY_DEVICE && run->only_device != worker->index))
        return false;
    return run_slot_to_redo(run, worker) ||
           (run->units_cut < run->plan.units && window_has_room(run));
}

struct run *policy_choose(struct worker *worker)
{
    int bulk_streams = 0;
    double earliest_request = INFINITY;
    for (int i = 0; i < worker->device.streams; i++) {
        const struct stream *stream = &worker->streams[i];
        bulk_streams += stream->attempt && !stream->urgent;
        if (stream->attempt && stream->attempt->run->priority == PRIORITY_INTERACTIVE)
            earliest_request = fmin(earliest_request, stream->attempt->run->virtual_time);
    }

    struct scheduler *scheduler = worker->scheduler;
    struct run *chosen = NULL, *run;
    TAILQ_FOREACH (run, &scheduler->runs, link) {
        /* Streams share the hardware, so a job waits its turn even while some are free. */
        bool held_back = (bulk_streams >= BULK_STREAMS && !policy_is_urgent(run)) ||
                         (run->priority == PRIORITY_JOB && run->virtual_time > earliest_request);
        if (!held_back && (!chosen || run->virtual_time < chosen->virtual_time) &&
            has_work_for(run, worker))
            chosen = run;
    }
    if (chosen) {
        scheduler->virtual_time = fmax(scheduler->virtual_time, chosen->virtual_time);
        chosen->virtual_time = scheduler->virtual_time; /* time spent idle earns no credit */
    }
    return chosen;
}

void policy_charge(struct run *run, double seconds)
{
    run->seconds += seconds;
    run->virtual_time += seconds * (run->priority == PRIORITY_JOB ? JOB_PACE : 1);
    /* The present moves on even if every run ends after one turn. */
    run->scheduler->virtual_time += seconds / (run->scheduler->run_count + 1);
}

uint64_t policy_piece_units(const struct run *run, const struct worker *worker)
{
    const struct plan *plan = &run->plan;
    const struct scheduler *scheduler = run->scheduler;
    uint64_t left = plan->units - run->units_cut;
    if (run->only_device != ANY_DEVICE)
        return left;

    double speed = device_speed(&worker->device, plan->f64), others_speed = 0;
    for (int i = 0; i < scheduler->list.count; i++)
        if (i != worker->index && scheduler->workers[i].report.state == DEVICE_READY)
            others_speed += device_speed(&scheduler->workers[i].device, plan->f64);

    double rate = run->shares[worker->index].units_per_second;
    double units = rate > 0 ? rate * PIECE_SLICE_SECONDS : (double)plan->first_units * speed;
    if (others_speed > 0) /* pieces shrink towards the end, so that devices finish together */
        units = fmin(units, (double)left * speed / (speed + others_speed) / 2);
    units = fmax(units, (double)plan->min_units * speed);
    uint64_t most = plan->max_units ? MIN(left, plan->max_units) : left;
    return units < (double)most ? MAX((uint64_t)units, 1) : most;
}
