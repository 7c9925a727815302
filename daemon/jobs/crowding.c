/* A job that finds memory taken waits where it is, and so keeps its work, for as long as someone
 * else may give some back. Of two jobs that wait for each other, the younger gives way. */
#include "base/log.h"
#include "jobs/internal.h"

#define PAUSE_SECONDS 0.1
#define VAIN_PAUSES 3 /* with nobody to wait for: devices let go of abandoned pieces late */

/* Requests may never cease, and then must not keep two jobs waiting for each other. */
#define DEADLOCK_PAUSES 600

void jobs_count_request(struct jobs *jobs, int change)
{
    jobs->requests += change;
}

static bool is_stalled(const struct runner *runner)
{
    return runner->stall.pauses > 0 && runner->stall.progress == task_progress(&runner->task);
}

static bool may_get_room(const struct runner *runner)
{
    const struct jobs *jobs = runner->jobs;
    bool older_waits = false;
    for (const struct runner *other = jobs->runners; other < jobs->runners + JOB_RUNNERS; other++) {
        if (other == runner || other->job.state != JOB_RUNNING)
            continue;
        if (!is_stalled(other) || other->job.number > runner->job.number)
            return true;
        older_waits = true;
    }
    return jobs->requests > 0 && !(older_waits && runner->stall.pauses > DEADLOCK_PAUSES);
}

bool crowding_wait(void *context, struct error *error)
{
    struct runner *runner = context;
    struct stall *stall = &runner->stall;
    pthread_mutex_lock(&runner->jobs->state->lock);
    if (!is_stalled(runner))
        *stall = (struct stall){ task_progress(&runner->task) };
    if (stall->pauses++ == 0)
        log_line(LOG_INFO, "job %s waits for memory: %s", runner->job.id, error->message);
    stall->vain_pauses = may_get_room(runner) ? 0 : stall->vain_pauses + 1;
    bool waits = stall->vain_pauses <= VAIN_PAUSES;
    pthread_mutex_unlock(&runner->jobs->state->lock);
    runner->task.waits_for_memory = waits;
    waits = waits && task_sleep(&runner->task, PAUSE_SECONDS, error);
    runner->task.waits_for_memory = false;
    return waits;
}
