/* Which job starts next. The store holds the queue; only jobs that are set aside are in memory. */
#include <math.h>
#include <stdlib.h>

#include "base/log.h"
#include "jobs/internal.h"

/* A job that no runner holds, and that either waits for disk or has ended unknown to the store. */
struct set_aside {
    struct job job;
    struct lack lack;
    struct set_aside *next;
};

/* The pointer to the job's entry, or else the NULL that ends the list. */
static struct set_aside **find(struct jobs *jobs, int64_t number)
{
    struct set_aside **link = &jobs->set_aside;
    while (*link && (*link)->job.number != number)
        link = &(*link)->next;
    return link;
}

const struct job *queue_find(struct jobs *jobs, int64_t number)
{
    struct set_aside *entry = *find(jobs, number);
    return entry ? &entry->job : NULL;
}

void queue_forget(struct jobs *jobs, int64_t number)
{
    struct set_aside **link = find(jobs, number), *entry = *link;
    if (entry)
        *link = entry->next;
    free(entry);
}

void queue_free(struct jobs *jobs)
{
    while (jobs->set_aside)
        queue_forget(jobs, jobs->set_aside->job.number);
}

struct runner *queue_holder(struct jobs *jobs, int64_t number)
{
    for (struct runner *runner = jobs->runners; runner < jobs->runners + JOB_RUNNERS; runner++)
        if (runner->holds_job && runner->job.number == number)
            return runner;
    return NULL;
}

static bool set_aside(struct jobs *jobs, const struct job *job, struct lack lack)
{
    struct set_aside *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    queue_forget(jobs, job->number);
    *entry = (struct set_aside){ *job, lack, jobs->set_aside };
    jobs->set_aside = entry;
    return true;
}

bool queue_check_size(struct state *state, uint64_t job_bytes, double accepted, struct error *error)
{
    uint64_t max_disk = state->max_disk, matrix_bytes = state->matrix_bytes;
    uint64_t most = MIN(max_disk, folder_disk_space(&state->folder).size);
    if (job_bytes > most - MIN(most, matrix_bytes)) /* only then is it worth counting them */
        matrix_bytes = matrices_bytes_as_of(state, accepted);
    if (job_bytes <= most - MIN(most, matrix_bytes))
        return true;
    return fail(error, STATUS_LIMIT,
                "the job needs %.1f MiB of disk, and %s %.1f MiB%s; asked for directly, "
                "a result is streamed and needs none",
                (double)job_bytes / MIB,
                most == max_disk ? "max-disk is" : "the state folder's disk is full at",
                (double)most / MIB, matrix_bytes ? ", less what stored matrices take" : "");
}

/* Whether the job is owed its room, because only what came after it is in the way. That holds for
 * any job of known size, since it had room when it was accepted. */
static bool is_owed(struct jobs *jobs, const struct job *job, struct lack lack, uint64_t available)
{
    return !lack.is_estimate || lack.bytes <= available +
                                                  matrices_bytes_as_of(jobs->state, INFINITY) -
                                                  matrices_bytes_as_of(jobs->state, job->created);
}

struct search {
    struct jobs *jobs;
    uint64_t available_bytes;
    bool is_last_try;
};

static bool can_start(void *context, int64_t number)
{
    const struct search *search = context;
    const struct set_aside *entry = *find(search->jobs, number);
    if (!entry)
        return !queue_holder(search->jobs, number);
    return job_is_live(&entry->job) &&
           (search->is_last_try
                ? !is_owed(search->jobs, &entry->job, entry->lack, search->available_bytes)
                : entry->lack.bytes <= search->available_bytes);
}

static bool find_next(struct jobs *jobs, bool is_last_try, struct job *job)
{
    struct error error;
    struct search search = { jobs, space_available(jobs->state), is_last_try };
    bool found = store_first_live(&jobs->state->store, can_start, &search, job, &error);
    bool unreadable = !found && error.status == STATUS_SYSTEM;
    if (!atomic_exchange(&jobs->queue_is_unreadable, unreadable) && unreadable)
        log_line(LOG_ERR, "no job can start: %s", error.message);
    return found;
}

static bool others_are_busy(const struct runner *runner)
{
    const struct jobs *jobs = runner->jobs;
    for (const struct runner *other = jobs->runners; other < jobs->runners + JOB_RUNNERS; other++)
        if (other != runner && other->holds_job)
            return true;
    return jobs->state->reserved > 0; /* by a job that is arriving, or that was just cancelled */
}

/* When all jobs wait for disk, the oldest that is not owed its room gets a last try. */
bool queue_take(struct runner *runner)
{
    struct jobs *jobs = runner->jobs;
    if (jobs->state->store.jobs[JOB_QUEUED] == 0 && !jobs->queue_is_unreadable)
        return false;
    runner->holds_job = find_next(jobs, false, &runner->job) ||
                        (!others_are_busy(runner) && find_next(jobs, true, &runner->job));
    if (runner->holds_job)
        queue_forget(jobs, runner->job.number);
    return runner->holds_job;
}

bool queue_wait_for_room(struct runner *runner, struct lack lack)
{
    struct jobs *jobs = runner->jobs;
    struct job waiting = runner->job, next;
    waiting.progress = waiting.started = 0;
    waiting.phase_count = 0;
    bool waits =
        (others_are_busy(runner) || is_owed(jobs, &waiting, lack, space_available(jobs->state)) ||
         find_next(jobs, false, &next)) &&
        set_aside(jobs, &waiting, lack);
    if (waits)
        log_line(LOG_INFO, "job %s waits for %.1f MiB of disk", waiting.id,
                 (double)lack.bytes / MIB);
    return waits;
}

static void announce_end(struct jobs *jobs)
{
    jobs->endings++;
    pthread_cond_broadcast(&jobs->state->changed);
}

bool queue_record(struct jobs *jobs, const struct job *job, struct error *error)
{
    if (!store_update(&jobs->state->store, job, error))
        return false;
    if (!job_is_live(job)) {
        folder_remove(&jobs->state->folder, FOLDER_INPUTS, job->id);
        folder_remove_partial(&jobs->state->folder, job->id);
        matrices_collect(jobs->state);
        log_line(job->state == JOB_FAILED ? LOG_WARNING : LOG_INFO, "job %s (%s) %s%s%s", job->id,
                 job->operation, job_state_name(job->state), *job->error ? ": " : "", job->error);
        announce_end(jobs);
        queue_forget(jobs, job->number);
    }
    return true;
}

bool queue_end(struct jobs *jobs, const struct job *job, struct error *error)
{
    if (queue_record(jobs, job, error))
        return true;
    if (!set_aside(jobs, job, (struct lack){ 0 }))
        return false;
    log_line(LOG_WARNING, "job %s is %s, but not yet on record: %s", job->id,
             job_state_name(job->state), error->message);
    announce_end(jobs);
    return true;
}

void queue_record_ends(struct jobs *jobs)
{
    struct error error;
    for (struct set_aside *entry = jobs->set_aside, *next; entry; entry = next) {
        next = entry->next;
        if (!job_is_live(&entry->job) && !queue_record(jobs, &entry->job, &error))
            return;
    }
}
