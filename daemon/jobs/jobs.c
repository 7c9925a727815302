#include "jobs/jobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "jobs/internal.h"

/* How soon a waiter notices that its client has left. */
#define WAIT_SLICE_SECONDS 0.1
#define KEEPER_SECONDS 1.0

/* Deletes expired jobs and unused matrices, and tries again what could not be recorded. */
static void *keeper_main(void *context)
{
    struct jobs *jobs = context;
    pthread_mutex_lock(&jobs->state->lock);
    while (!jobs->stopping) {
        queue_record_ends(jobs);
        matrices_collect(jobs->state);
        bool has_more = space_expire(jobs->state, job_clock() - jobs->options.retention_seconds);
        /* Even a backlog pauses between batches, so that requests get the lock. */
        clock_wait(&jobs->stopped, &jobs->state->lock, has_more ? 0.001 : KEEPER_SECONDS);
    }
    pthread_mutex_unlock(&jobs->state->lock);
    return NULL;
}

static bool start_thread(struct jobs *jobs, void *(*work)(void *), void *context,
                         struct error *error)
{
    int code = pthread_create(&jobs->threads[jobs->thread_count], NULL, work, context);
    jobs->thread_count += code == 0;
    return code == 0 || fail(error, STATUS_SYSTEM, "cannot start a thread: %s", strerror(code));
}

struct jobs *jobs_start(struct state *state, const struct jobs_options *options,
                        struct error *error)
{
    struct jobs *jobs = allocate(sizeof *jobs, error);
    if (!jobs)
        return NULL;
    *jobs = (struct jobs){ *options, state, .stopped = PTHREAD_COND_INITIALIZER };
    strike_survivors(jobs);
    uint64_t live = state->store.jobs[JOB_QUEUED];
    if (live)
        log_line(LOG_INFO, "carrying on with %" PRIu64 " stored jobs", live);
    bool started = start_thread(jobs, keeper_main, jobs, error);
    for (int i = 0; started && i < JOB_RUNNERS; i++) {
        jobs->runners[i].jobs = jobs;
        started = start_thread(jobs, runner_main, &jobs->runners[i], error);
    }
    if (started)
        return jobs;
    jobs_stop(jobs);
    return NULL;
}

static void interrupt(struct runner *runner)
{
    if (runner->job.state == JOB_RUNNING)
        task_cancel(&runner->task);
}

void jobs_stop(struct jobs *jobs)
{
    if (!jobs)
        return;
    pthread_mutex_lock(&jobs->state->lock);
    jobs->stopping = true;
    for (int i = 0; i < JOB_RUNNERS; i++)
        interrupt(&jobs->runners[i]);
    pthread_cond_broadcast(&jobs->state->changed);
    pthread_cond_broadcast(&jobs->stopped);
    pthread_mutex_unlock(&jobs->state->lock);

    for (int i = 0; i < jobs->thread_count; i++)
        pthread_join(jobs->threads[i], NULL);
    queue_record_ends(jobs);
    queue_free(jobs);
    free(jobs);
}

struct job_counts jobs_counts(struct jobs *jobs)
{
    struct job_counts counts = { .disk_bytes = space_used(jobs->state) };
    for (int i = 0; i < JOB_STATES; i++)
        counts.stored[i] = jobs->state->store.jobs[i];
    uint64_t running = (uint64_t)jobs->running;
    counts.stored[JOB_RUNNING] = MIN(running, counts.stored[JOB_QUEUED]);
    counts.stored[JOB_QUEUED] -= counts.stored[JOB_RUNNING];
    return counts;
}

bool jobs_check_health(const struct jobs *jobs, struct error *error)
{
    return database_check(&jobs->state->store.database, error) &&
           (!jobs->queue_is_unreadable ||
            fail(error, STATUS_BUSY, "the job queue cannot be read; the log says why"));
}

/* Holds a place in the queue and room on the disk, and names the job. */
static bool admit(struct jobs *jobs, struct arrival *arrival, struct task *task, uint64_t bytes,
                  uint64_t result_bytes, struct job *job, struct error *error)
{
    if (scheduler_report(jobs->options.scheduler).ready == 0)
        return fail(error, STATUS_BUSY, "no device is left");
    pthread_mutex_lock(&jobs->state->lock);
    uint64_t live = jobs->state->store.jobs[JOB_QUEUED] + jobs->arriving;
    bool admitted = live < jobs->options.max_queue + JOB_RUNNERS
                        ? space_admit(jobs->state, arrival, task, bytes, result_bytes, error)
                        : fail(error, STATUS_BUSY, "the job queue is full: max-queue is %" PRIu64,
                               jobs->options.max_queue);
    if (admitted) {
        jobs->arriving++;
        job->number = ++jobs->state->store.last_number;
        job_make_id(job->id, jobs->state->node, job->number);
    } else {
        space_end_arrival(jobs->state, arrival);
    }
    pthread_mutex_unlock(&jobs->state->lock);
    return admitted;
}

bool jobs_submit(struct jobs *jobs, const struct operation *operation, const struct args *args,
                 struct task *task, struct job *job, struct error *error)
{
    struct call call = { args, jobs->options.limits, task, NULL };
    uint64_t bytes = store_size_of(args), result_bytes;
    *job = (struct job){ .state = JOB_QUEUED };
    snprintf(job->operation, sizeof job->operation, "%s", operation->name);
    if (!jobs_check_health(jobs, error) || !operation_check(operation, &call, &result_bytes, error))
        return false;
    uint64_t total = bytes + MIN(result_bytes, UINT64_MAX - bytes);
    struct arrival arrival = { 0 };
    job->created = job_clock();
    if (!queue_check_size(jobs->state, total, job->created, error) ||
        !space_check_free(jobs->state, total, error) || !task_check(task, error) ||
        !admit(jobs, &arrival, task, bytes, result_bytes, job, error))
        return false;

    bool saved = folder_save_inputs(&jobs->state->folder, job->id, args, &arrival.saving, error);
    pthread_mutex_lock(&jobs->state->lock);
    saved = saved && space_use(jobs->state, &arrival.claim, bytes, error) &&
            store_add(&jobs->state->store, job, args, result_bytes, error);
    jobs->arriving--;
    space_end_arrival(jobs->state, &arrival);
    pthread_cond_broadcast(&jobs->state->changed);
    pthread_mutex_unlock(&jobs->state->lock);
    if (!saved) {
        folder_remove(&jobs->state->folder, FOLDER_INPUTS, job->id);
        error->status = STATUS_BUSY; /* the job is sound, and may be offered again */
    }
    return saved;
}

static bool find(struct jobs *jobs, const char *id, struct job *job, struct error *error)
{
    const struct job *latest = runner_latest(jobs, job_number_of(id));
    if (!latest || strcmp(latest->id, id) != 0)
        return store_find(&jobs->state->store, id, job, error);
    *job = *latest;
    return true;
}

bool jobs_wait(struct jobs *jobs, const char *id, struct patience patience, struct job *job,
               struct error *error)
{
    double deadline = clock_now() + patience.seconds;
    pthread_mutex_lock(&jobs->state->lock);
    bool found = find(jobs, id, job, error);
    for (bool patient = patience.seconds > 0; patient && found && job_is_live(job);) {
        uint64_t endings = jobs->endings;
        double left = MAX(deadline - clock_now(), 0);
        clock_wait(&jobs->state->changed, &jobs->state->lock, MIN(left, WAIT_SLICE_SECONDS));
        patient = clock_now() < deadline && patience.lasts(patience.context);
        if (!patient || jobs->endings != endings)
            found = find(jobs, id, job, error);
    }
    pthread_mutex_unlock(&jobs->state->lock);
    return found;
}

bool jobs_list(struct jobs *jobs, int64_t before, struct job *page, size_t *count,
               struct error *error)
{
    pthread_mutex_lock(&jobs->state->lock);
    bool listed = store_list(&jobs->state->store, before, page, count, error);
    for (size_t i = 0; listed && i < *count; i++) {
        const struct job *latest = runner_latest(jobs, page[i].number);
        if (latest)
            page[i] = *latest;
    }
    pthread_mutex_unlock(&jobs->state->lock);
    return listed;
}

bool jobs_params(struct jobs *jobs, const char *id, struct args *args, struct error *error)
{
    struct job job;
    pthread_mutex_lock(&jobs->state->lock);
    bool read = find(jobs, id, &job, error) && store_params(&jobs->state->store, &job, args, error);
    pthread_mutex_unlock(&jobs->state->lock);
    return read;
}

/* The job's runner, if any, stops and throws its work away. */
static void take_away(struct jobs *jobs, const struct job *job)
{
    struct runner *runner = queue_holder(jobs, job->number);
    if (runner) {
        runner->holds_job = false;
        interrupt(runner);
    }
}

bool jobs_cancel(struct jobs *jobs, const char *id, struct job *job, struct error *error)
{
    pthread_mutex_lock(&jobs->state->lock);
    bool done = find(jobs, id, job, error);
    if (done && job_is_live(job)) {
        job->state = JOB_CANCELLED;
        job->ended = job_clock();
        if ((done = queue_end(jobs, job, error)))
            take_away(jobs, job);
    }
    pthread_mutex_unlock(&jobs->state->lock);
    return done;
}

bool jobs_delete(struct jobs *jobs, const char *id, struct job *job, struct error *error)
{
    pthread_mutex_lock(&jobs->state->lock);
    bool done = find(jobs, id, job, error);
    if (done && !job_is_live(job)) {
        struct job_ids doomed = { .count = 1 };
        memcpy(doomed.ids[0], job->id, sizeof job->id);
        if ((done = space_delete(jobs->state, &doomed, error))) {
            take_away(jobs, job);
            queue_forget(jobs, job->number);
        }
    }
    pthread_mutex_unlock(&jobs->state->lock);
    return done;
}

bool jobs_open_result(struct jobs *jobs, const char *id, struct job *job, int *fd,
                      struct error *error)
{
    *fd = -1;
    pthread_mutex_lock(&jobs->state->lock);
    bool done = find(jobs, id, job, error);
    if (done && job->state == JOB_DONE)
        done = (*fd = folder_open_file(&jobs->state->folder, FOLDER_RESULTS, job->id,
                                       job->result.bytes, error)) >= 0;
    pthread_mutex_unlock(&jobs->state->lock);
    return done;
}
