/* Takes devices that fail or hang out of service, and leaves their work to the others. */
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "scheduler/internal.h"

/* After the whole process was stopped or suspended, every step looks late for a moment. */
#define HANG_GRACE_SECONDS 0.25

const char *device_state_name(enum device_state state)
{
    return (const char *[]){ "starting", "ready", "failed", "hung" }[state];
}

int health_count(const struct scheduler *scheduler, enum device_state state)
{
    int count = 0;
    for (int i = 0; i < scheduler->list.count; i++)
        count += scheduler->workers[i].report.state == state;
    return count;
}

void health_retire(struct worker *worker, enum device_state state, const char *problem)
{
    struct device_report *report = &worker->report;
    if (report->state != DEVICE_READY && state != DEVICE_HUNG)
        return;
    report->state = state;
    report->failures++;
    snprintf(report->problem, sizeof report->problem, "%s", problem);
    log_line(LOG_ERR, "%s is marked %s: %s", report->info.id, device_state_name(state), problem);
    struct attempt *attempt;
    LIST_FOREACH (attempt, &worker->attempts, link)
        attempt_withdraw(attempt);
    scheduler_wake_workers(worker->scheduler);
}

static void retire_hung(struct worker *worker)
{
    struct error error;
    error_set(&error, STATUS_DEVICE, "the device has not answered for %g seconds",
              worker->scheduler->hang_seconds);
    struct attempt *attempt;
    LIST_FOREACH (attempt, &worker->attempts, link)
        if (attempt->in_stream)
            attempt_fail(attempt, worker, &error);
    worker->scheduler->spoiled = true;
    health_retire(worker, DEVICE_HUNG, error.message);
}

void health_find_hung(struct scheduler *scheduler)
{
    double now = clock_now();
    for (int i = 0; i < scheduler->list.count; i++) {
        struct worker *worker = &scheduler->workers[i];
        double since = worker->waiting_since;
        if (worker->report.state == DEVICE_HUNG || since == 0 ||
            now - since < scheduler->hang_seconds)
            continue;
        if (worker->suspected_since < since)
            worker->suspected_since = now;
        else if (now - worker->suspected_since > HANG_GRACE_SECONDS)
            retire_hung(worker);
    }
}
