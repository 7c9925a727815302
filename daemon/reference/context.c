#include "reference/context.h"

#include "base/clock.h"

struct orbit_context orbit_context;
static _Thread_local struct orbit_watch *watch;

void orbit_set_watch(struct orbit_watch *new_watch)
{
    watch = new_watch;
}

bool orbit_report(struct task *task, const struct orbit_progress *progress, struct error *error)
{
    task_advance(task, progress->share);
    if (!watch)
        return true;
    watch->progress.share = MAX(watch->progress.share, progress->share);
    watch->progress.points = progress->points;
    if (watch->since == 0)
        watch->since = clock_now();
    return clock_now() - watch->since < watch->patience ||
           fail(error, STATUS_CANCELLED, "the orbit is not ready");
}

void orbit_report_ready(void)
{
    if (!watch)
        return;
    watch->progress.points = 0;
    watch->progress.share = 0;
}
