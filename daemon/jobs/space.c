/* Keeps the state folder within max-disk and job-retention. */
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "jobs/internal.h"

#define KEEPER_SECONDS 1.0

uint64_t space_used(const struct jobs *jobs)
{
    uint64_t bytes = jobs->claimed;
    for (int state = 0; state < JOB_STATES; state++)
        bytes += jobs->store.bytes[state];
    return bytes;
}

bool space_check(const struct jobs *jobs, uint64_t job_bytes, struct error *error)
{
    if (job_bytes <= jobs->options.max_disk)
        return true;
    return fail(error, STATUS_LIMIT,
                "the job needs %.1f MiB of disk, and max-disk is %.1f MiB; asked for directly, "
                "a result is streamed and needs none",
                (double)job_bytes / MIB, (double)jobs->options.max_disk / MIB);
}

static void remove_files(struct jobs *jobs, const struct job_ids *doomed)
{
    for (int i = 0; i < doomed->count; i++) {
        folder_remove(&jobs->folder, SHELF_INPUTS, doomed->ids[i]);
        folder_remove(&jobs->folder, SHELF_RESULTS, doomed->ids[i]);
    }
}

bool space_delete(struct jobs *jobs, const struct job_ids *doomed, struct error *error)
{
    bool deleted = store_delete(&jobs->store, doomed, error);
    if (!deleted && !jobs->store.database.full)
        return false;
    /* On a full disk, deleting the records takes room that only their files can give. */
    remove_files(jobs, doomed);
    return deleted || store_delete(&jobs->store, doomed, error);
}

/* Deletes the oldest ended jobs until `bytes` more would fit, or none is left. */
static bool make_room(struct jobs *jobs, uint64_t bytes, struct error *error)
{
    while (space_used(jobs) + bytes > jobs->options.max_disk) {
        struct job_ids oldest;
        uint64_t excess = space_used(jobs) + bytes - jobs->options.max_disk;
        if (!store_oldest(&jobs->store, INFINITY, excess, &oldest, error))
            return false;
        if (oldest.count == 0)
            break;
        if (!space_delete(jobs, &oldest, error))
            return false;
        log_line(LOG_INFO, "deleted %d ended jobs to stay within max-disk", oldest.count);
    }
    return true;
}

bool space_claim(struct jobs *jobs, uint64_t bytes, struct error *error)
{
    uint64_t live = jobs->claimed + jobs->store.bytes[JOB_QUEUED];
    if (live + bytes > jobs->options.max_disk)
        return fail(error, STATUS_BUSY,
                    "jobs that have not ended take %.1f MiB, and max-disk is %.1f MiB",
                    (double)live / MIB, (double)jobs->options.max_disk / MIB);
    if (!make_room(jobs, bytes, error))
        return false;
    jobs->claimed += bytes;
    return true;
}

static bool is_wanted(void *context, enum shelf shelf, const char *name)
{
    struct jobs *jobs = context;
    struct job job;
    struct error error;
    if (!job_number_of(name))
        return true; /* not ours */
    if (!store_find(&jobs->store, name, &job, &error))
        return error.status != STATUS_NOT_FOUND;
    return (shelf == SHELF_INPUTS && job_is_live(&job)) ||
           (shelf == SHELF_RESULTS && job.state == JOB_DONE);
}

void space_sweep(struct jobs *jobs)
{
    folder_sweep(&jobs->folder, is_wanted, jobs);
}

/* Returns whether there may be more to delete. A failure is tried again next time. */
static bool expire_some(struct jobs *jobs)
{
    struct job_ids expired;
    struct error error;
    double deadline = job_clock() - jobs->options.retention_seconds;
    return make_room(jobs, 0, &error) &&
           store_oldest(&jobs->store, deadline, UINT64_MAX, &expired, &error) && expired.count &&
           space_delete(jobs, &expired, &error);
}

void *space_keeper_main(void *context)
{
    struct jobs *jobs = context;
    pthread_mutex_lock(&jobs->lock);
    while (!jobs->stopping)
        /* Even a backlog pauses between batches, so that requests get the lock. */
        clock_wait(&jobs->stopped, &jobs->lock, expire_some(jobs) ? 0.001 : KEEPER_SECONDS);
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}
