/* The threads that take jobs from the queue, oldest first, and decide how each one ends. */
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "jobs/internal.h"

/* A job that waited for memory in vain starts again: once beside other jobs, then alone. Its last
 * try counts only if no request was in its way. */
#define TRIES_IN_COMPANY 2
static const double pause_seconds[] = { 0, 0.05, 0.5, 2, 8 }; /* before each try */

#define POLL_SECONDS 1.0 /* for what nobody announces: room on the disk, the state of devices */

static void read_task(struct runner *runner)
{
    struct job *job = &runner->job;
    struct phase phases[TASK_MAX_PHASES];
    job->progress = task_progress(&runner->task);
    job->phase_count = task_phases(&runner->task, phases);
    for (int i = 0; i < job->phase_count; i++) {
        snprintf(job->phases[i].name, sizeof job->phases[i].name, "%s", phases[i].name);
        job->phases[i].seconds = phases[i].seconds;
    }
}

const struct job *runner_latest(struct jobs *jobs, int64_t number)
{
    struct runner *runner = queue_holder(jobs, number);
    if (runner && runner->job.state == JOB_RUNNING)
        read_task(runner);
    return runner ? &runner->job : queue_find(jobs, number);
}

/* When it cannot, jobs stay queued for the next start. */
static bool can_run_jobs(struct jobs *jobs)
{
    struct scheduler_report report = scheduler_report(jobs->options.scheduler);
    return !jobs->stopping && report.ready > 0 && !report.spoiled;
}

static bool wait_for_turn(struct runner *runner, bool alone, double not_before)
{
    struct jobs *jobs = runner->jobs;
    while (runner->holds_job && can_run_jobs(jobs)) {
        double early = not_before - clock_now();
        if (early <= 0 && (alone ? jobs->running : jobs->running_alone) == 0)
            return true;
        clock_wait(&jobs->state->changed, &jobs->state->lock, early > 0 ? early : POLL_SECONDS);
    }
    return false;
}

/* Lets go of the lock while the operation runs. */
static bool run_once(struct runner *runner, struct outcome *outcome, struct error *error)
{
    struct jobs *jobs = runner->jobs;
    task_init(&runner->task, jobs->options.scheduler, PRIORITY_JOB, 0);
    runner->stall = (struct stall){ 0 };
    runner->job.state = JOB_RUNNING;
    runner->job.started = job_clock();
    struct job job = runner->job;
    jobs->running++;
    pthread_mutex_unlock(&jobs->state->lock);

    int place = (int)(runner - jobs->runners);
    folder_note_running(&jobs->state->folder, place, job.number);
    bool made = result_make(runner, &job, outcome, error);
    folder_note_running(&jobs->state->folder, place, 0);

    pthread_mutex_lock(&jobs->state->lock);
    jobs->running--;
    read_task(runner);
    runner->job.state = JOB_QUEUED;
    pthread_cond_broadcast(&jobs->state->changed);
    return made;
}

static void end_in_failure(struct runner *runner, const struct error *cause)
{
    struct jobs *jobs = runner->jobs;
    struct job *job = &runner->job;
    job->state = JOB_FAILED;
    job->ended = job_clock();
    snprintf(job->error, sizeof job->error, "%s", cause->message);

    /* With no memory to set it aside either, clients hear of the failure from the runner. */
    struct error error;
    while (runner->holds_job && !queue_end(jobs, job, &error) && !jobs->stopping) {
        jobs->endings++;
        clock_wait(&jobs->stopped, &jobs->state->lock, POLL_SECONDS);
    }
}

static bool end_with_result(struct runner *runner, const struct job_result *result,
                            struct error *error)
{
    struct jobs *jobs = runner->jobs;
    struct job done = runner->job;
    done.state = JOB_DONE;
    done.progress = 1;
    done.ended = job_clock();
    done.result = *result;
    bool kept = runner->holds_job && queue_record(jobs, &done, error);
    if (!kept)
        folder_remove(&jobs->state->folder, FOLDER_RESULTS, done.id);
    return kept;
}

/* Returns whether to try again. */
static bool try_job(struct runner *runner, bool last_try)
{
    struct outcome outcome;
    struct error error;
    bool done =
        run_once(runner, &outcome, &error) && end_with_result(runner, &outcome.result, &error);
    space_release(runner->jobs->state, &outcome.claim);
    if (done || !runner->holds_job) {
        folder_remove_partial(&runner->jobs->state->folder, runner->job.id);
        return false;
    }
    if (outcome.lack.bytes) {
        if (!queue_wait_for_room(runner, outcome.lack))
            end_in_failure(runner, &error);
        return false;
    }
    struct scheduler_report report = scheduler_report(runner->jobs->options.scheduler);
    bool interrupted = error.status == STATUS_CANCELLED, crowded = error.status == STATUS_BUSY;
    if (report.spoiled && (interrupted || crowded || error.status == STATUS_DEVICE))
        strike(runner->jobs, &runner->job, error.message);
    else if (crowded && report.ready > 0 && (!last_try || runner->jobs->requests > 0))
        return true;
    else if (!interrupted)
        end_in_failure(runner, &error);
    return false;
}

/* A job with a strike runs alone, so that a harmful one takes no other down with it. */
static void see_through(struct runner *runner)
{
    struct jobs *jobs = runner->jobs;
    bool again = true;
    for (size_t try = 0; again; try = MIN(try + 1, COUNT_OF(pause_seconds) - 1)) {
        bool alone = try >= TRIES_IN_COMPANY || runner->job.strikes > 0;
        jobs->running_alone += alone;
        again = wait_for_turn(runner, alone, clock_now() + pause_seconds[try]) &&
                try_job(runner, try + 1 == COUNT_OF(pause_seconds));
        jobs->running_alone -= alone;
        if (again)
            log_line(LOG_INFO, "job %s starts again, for want of room", runner->job.id);
    }
    runner->holds_job = false;
    pthread_cond_broadcast(&jobs->state->changed);
}

void *runner_main(void *context)
{
    struct runner *runner = context;
    struct jobs *jobs = runner->jobs;
    pthread_mutex_lock(&jobs->state->lock);
    while (!jobs->stopping) {
        if (can_run_jobs(jobs) && queue_take(runner))
            see_through(runner);
        else
            clock_wait(&jobs->state->changed, &jobs->state->lock, POLL_SECONDS);
    }
    pthread_mutex_unlock(&jobs->state->lock);
    return NULL;
}
