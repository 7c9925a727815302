#include "reference/context.h"

#include "base/clock.h"

const struct orbit_context *orbit_context_of(const struct task *task)
{
    static const struct orbit_context defaults;
    return task->orbits ? task->orbits : &defaults;
}

bool orbit_report(struct task *task, const struct orbit_progress *progress, struct error *error)
{
    task->orbit.share = MAX(task->orbit.share, progress->share);
    task->orbit.points = progress->points;
    task_advance(task, progress->share);
    struct orbit_patience *patience = orbit_context_of(task)->patience;
    if (patience && patience->since == 0)
        patience->since = clock_now();
    return !patience || clock_now() - patience->since < patience->seconds ||
           fail(error, STATUS_CANCELLED, "the orbit is not ready");
}
