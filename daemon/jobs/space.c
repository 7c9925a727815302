/* Keeps the state folder within max-disk and job-retention. */
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "jobs/internal.h"

#define KEEPER_SECONDS 1.0

uint64_t space_used(const struct jobs *jobs)
{
    uint64_t bytes = jobs->written + jobs->matrix_bytes;
    for (int state = 0; state < JOB_STATES; state++)
        bytes += jobs->store.bytes[state];
    return bytes;
}

static uint64_t minus(uint64_t bytes, uint64_t less)
{
    return bytes - MIN(bytes, less);
}

bool space_check(struct jobs *jobs, uint64_t job_bytes, double accepted, struct error *error)
{
    uint64_t max_disk = jobs->options.max_disk, matrix_bytes = jobs->matrix_bytes;
    uint64_t most = MIN(max_disk, folder_disk_space(&jobs->folder).size);
    if (job_bytes > minus(most, matrix_bytes)) /* only then is it worth counting them */
        matrix_bytes = matrices_bytes_as_of(jobs, accepted);
    if (job_bytes <= minus(most, matrix_bytes))
        return true;
    return fail(error, STATUS_LIMIT,
                "the job needs %.1f MiB of disk, and %s %.1f MiB%s; asked for directly, "
                "a result is streamed and needs none",
                (double)job_bytes / MIB,
                most == max_disk ? "max-disk is" : "the state folder's disk is full at",
                (double)most / MIB, matrix_bytes ? ", less what stored matrices take" : "");
}

/* How far the folder can grow before the disk is full; or without end, if max-disk comes first,
 * since from there on each new byte takes the place of an old one. */
static uint64_t room_on_disk(const struct jobs *jobs)
{
    uint64_t free = folder_disk_space(&jobs->folder).free;
    return free >= minus(jobs->options.max_disk, space_used(jobs)) ? UINT64_MAX : free;
}

static bool fail_disk_full(uint64_t bytes, uint64_t room, struct error *error)
{
    return fail(error, STATUS_BUSY,
                "the state folder's disk is full: %.1f MiB are needed, and %.1f MiB are free",
                (double)bytes / MIB, (double)room / MIB);
}

/* What live jobs have written may yet come free. */
bool space_check_free(const struct jobs *jobs, uint64_t bytes, struct error *error)
{
    uint64_t room = room_on_disk(jobs);
    return minus(bytes, jobs->written) <= room || fail_disk_full(bytes, room, error);
}

static uint64_t live_bytes(const struct jobs *jobs)
{
    return jobs->reserved + jobs->store.bytes[JOB_QUEUED] + jobs->matrix_bytes;
}

uint64_t space_available(const struct jobs *jobs)
{
    uint64_t on_disk = minus(room_on_disk(jobs), jobs->reserved - jobs->written);
    return MIN(minus(jobs->options.max_disk, live_bytes(jobs)), on_disk);
}

static void remove_files(struct jobs *jobs, const struct job_ids *doomed)
{
    for (int i = 0; i < doomed->count; i++) {
        folder_remove(&jobs->folder, FOLDER_INPUTS, doomed->ids[i]);
        folder_remove(&jobs->folder, FOLDER_RESULTS, doomed->ids[i]);
        folder_remove_partial(&jobs->folder, doomed->ids[i]);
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

bool space_reserve(struct jobs *jobs, struct claim *claim, uint64_t bytes, struct error *error)
{
    uint64_t more = minus(bytes, claim->reserved);
    if (more == 0)
        return true;
    if (live_bytes(jobs) + more > jobs->options.max_disk)
        return fail(error, STATUS_BUSY,
                    "jobs that have not ended%s take %.1f MiB, and max-disk is %.1f MiB",
                    jobs->matrix_bytes ? ", and stored matrices," : "",
                    (double)live_bytes(jobs) / MIB, (double)jobs->options.max_disk / MIB);
    uint64_t available = space_available(jobs);
    if (more > available)
        return fail_disk_full(bytes, claim->reserved + available, error);
    claim->reserved += more;
    jobs->reserved += more;
    return true;
}

bool space_use(struct jobs *jobs, struct claim *claim, uint64_t bytes, struct error *error)
{
    uint64_t more = minus(bytes, claim->written);
    if (!make_room(jobs, more, error))
        return false;
    claim->written += more;
    jobs->written += more;
    return true;
}

void space_adopt(struct jobs *jobs, struct claim *claim, uint64_t bytes)
{
    *claim = (struct claim){ bytes, bytes };
    jobs->reserved += bytes;
    jobs->written += bytes;
}

void space_release(struct jobs *jobs, struct claim *claim)
{
    jobs->reserved -= claim->reserved;
    jobs->written -= claim->written;
    *claim = (struct claim){ 0 };
}

static bool let_grow(struct saving *saving, uint64_t bytes, struct error *error)
{
    struct arrival *arrival = (struct arrival *)saving;
    if (!task_check(arrival->task, error))
        return false;
    pthread_mutex_lock(&arrival->jobs->lock);
    bool made = space_use(arrival->jobs, &arrival->claim, arrival->claim.written + bytes, error);
    pthread_mutex_unlock(&arrival->jobs->lock);
    return made;
}

/* Whether a result would fit, once `bytes` have arrived and no other job runs. */
static bool leaves_room(const struct jobs *jobs, uint64_t bytes, uint64_t result_bytes)
{
    uint64_t staying = jobs->store.bytes[JOB_QUEUED] + jobs->matrix_bytes + jobs->arriving_bytes;
    return result_bytes <= minus(jobs->options.max_disk, staying + bytes) &&
           minus(bytes + result_bytes, jobs->written) <= room_on_disk(jobs);
}

/* Either the newcomer can run first, or it is in no other job's way. */
bool space_admit(struct jobs *jobs, struct arrival *arrival, struct task *task, uint64_t bytes,
                 uint64_t result_bytes, struct error *error)
{
    uint64_t largest = 0;
    if (!leaves_room(jobs, bytes, result_bytes) &&
        !store_largest_result(&jobs->store, &largest, error))
        return false;
    if (largest && !leaves_room(jobs, bytes, largest))
        return fail(error, STATUS_BUSY,
                    "a job that has not ended needs %.1f MiB of disk for its result, and %.1f MiB "
                    "more would leave it too little of max-disk or of the disk",
                    (double)largest / MIB, (double)bytes / MIB);
    *arrival = (struct arrival){ { let_grow }, jobs, task };
    bool reserved = space_reserve(jobs, &arrival->claim, bytes, error);
    jobs->arriving_bytes += arrival->claim.reserved;
    return reserved;
}

void space_end_arrival(struct jobs *jobs, struct arrival *arrival)
{
    jobs->arriving_bytes -= arrival->claim.reserved;
    space_release(jobs, &arrival->claim);
}

/* A file with no record may be the only copy, as after jobs.db was put back from a backup. */
static void keep_orphan(struct jobs *jobs, enum subfolder subfolder, const char *id)
{
    folder_keep_orphan(&jobs->folder, subfolder, id);
    log_line(LOG_WARNING, "the job database does not know %s/%s; it is kept as %s.orphan",
             subfolder == FOLDER_RESULTS ? "results" : "matrices", id, id);
}

static bool job_needs(struct jobs *jobs, const struct job *job, enum subfolder subfolder)
{
    if (subfolder == FOLDER_RESULTS)
        return job->state == JOB_DONE;
    return job_is_live(job) &&
           (subfolder == FOLDER_INPUTS || folder_has_checkpoint(&jobs->folder, job->id));
}

static void sweep_file(void *context, enum subfolder subfolder, const char *id)
{
    struct jobs *jobs = context;
    struct job job;
    struct error error;
    if (subfolder == FOLDER_MATRICES) {
        if (!matrices_have_file(jobs, id))
            keep_orphan(jobs, subfolder, id);
    } else if (store_find(&jobs->store, id, &job, &error)) {
        if (!job_needs(jobs, &job, subfolder))
            folder_remove(&jobs->folder, subfolder, id);
    } else if (error.status == STATUS_NOT_FOUND && subfolder == FOLDER_RESULTS) {
        keep_orphan(jobs, subfolder, id);
    } else if (error.status == STATUS_NOT_FOUND) {
        folder_remove(&jobs->folder, subfolder, id);
    }
}

void space_sweep(struct jobs *jobs)
{
    for (enum subfolder subfolder = 0; subfolder < SUBFOLDERS; subfolder++)
        folder_each(&jobs->folder, subfolder, sweep_file, jobs);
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
    while (!jobs->stopping) {
        queue_record_ends(jobs);
        matrices_collect(jobs);
        /* Even a backlog pauses between batches, so that requests get the lock. */
        clock_wait(&jobs->stopped, &jobs->lock, expire_some(jobs) ? 0.001 : KEEPER_SECONDS);
    }
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}
