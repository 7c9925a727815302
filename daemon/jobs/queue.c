/* Which job starts next. The store holds the queue; only jobs that are set aside are in memory. */
#include <stdlib.h>

#include "base/log.h"
#include "jobs/internal.h"

/* A job that no runner holds, and that either waits for disk or has ended unknown to the store. */
struct set_aside {
    struct job job;
    uint64_t lacking_bytes;
    LIST_ENTRY(set_aside) link;
};

static struct set_aside *find(struct jobs *jobs, int64_t number)
{
    struct set_aside *entry;
    LIST_FOREACH (entry, &jobs->set_aside, link)
        if (entry->job.number == number)
            break;
    return entry;
}

static void drop(struct set_aside *entry)
{
    LIST_REMOVE(entry, link);
    free(entry);
}

const struct job *queue_find(struct jobs *jobs, int64_t number)
{
    struct set_aside *entry = find(jobs, number);
    return entry ? &entry->job : NULL;
}

void queue_forget(struct jobs *jobs, int64_t number)
{
    struct set_aside *entry = find(jobs, number);
    if (entry)
        drop(entry);
}

void queue_free(struct jobs *jobs)
{
    for (struct set_aside *entry = LIST_FIRST(&jobs->set_aside), *next; entry; entry = next) {
        next = LIST_NEXT(entry, link);
        free(entry);
    }
}

static bool set_aside(struct jobs *jobs, const struct job *job, uint64_t lacking_bytes)
{
    struct set_aside *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct set_aside){ *job, lacking_bytes };
    queue_forget(jobs, job->number);
    LIST_INSERT_HEAD(&jobs->set_aside, entry, link);
    return true;
}

struct search {
    struct jobs *jobs;
    uint64_t available_bytes;
};

static bool can_start(void *context, int64_t number)
{
    const struct search *search = context;
    const struct set_aside *entry = find(search->jobs, number);
    return entry ? job_is_live(&entry->job) && entry->lacking_bytes <= search->available_bytes
                 : !runner_holding(search->jobs, number);
}

static bool find_next(struct jobs *jobs, uint64_t available_bytes, struct job *job)
{
    struct error error;
    bool found = store_first_live(&jobs->store, can_start,
                                  &(struct search){ jobs, available_bytes }, job, &error);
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
    return jobs->reserved > 0; /* by a job that is arriving, or that was just cancelled */
}

/* When all that is left waits for disk, the oldest has a last try, so that none waits for ever. */
bool queue_take(struct runner *runner)
{
    struct jobs *jobs = runner->jobs;
    if (jobs->store.jobs[JOB_QUEUED] == 0 && !jobs->queue_is_unreadable)
        return false;
    runner->holds_job = find_next(jobs, space_available(jobs), &runner->job) ||
                        (!others_are_busy(runner) && find_next(jobs, UINT64_MAX, &runner->job));
    if (runner->holds_job)
        queue_forget(jobs, runner->job.number);
    return runner->holds_job;
}

bool queue_wait_for_room(struct runner *runner, uint64_t bytes)
{
    struct jobs *jobs = runner->jobs;
    struct job waiting = runner->job, next;
    waiting.progress = waiting.started = 0;
    waiting.phase_count = 0;
    uint64_t available = space_available(jobs);
    return (others_are_busy(runner) || bytes <= available || find_next(jobs, available, &next)) &&
           set_aside(jobs, &waiting, bytes);
}

static void announce_end(struct jobs *jobs)
{
    jobs->endings++;
    pthread_cond_broadcast(&jobs->changed);
}

bool queue_record(struct jobs *jobs, const struct job *job, struct error *error)
{
    if (!store_update(&jobs->store, job, error))
        return false;
    if (!job_is_live(job)) {
        folder_remove(&jobs->folder, FOLDER_INPUTS, job->id);
        matrices_collect(jobs);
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
    if (!set_aside(jobs, job, 0))
        return false;
    log_line(LOG_WARNING, "job %s is %s, but not yet on record: %s", job->id,
             job_state_name(job->state), error->message);
    announce_end(jobs);
    return true;
}

void queue_record_ends(struct jobs *jobs)
{
    struct error error;
    for (struct set_aside *entry = LIST_FIRST(&jobs->set_aside), *next; entry; entry = next) {
        next = LIST_NEXT(entry, link);
        if (!job_is_live(&entry->job) && !queue_record(jobs, &entry->job, &error))
            return;
    }
}
