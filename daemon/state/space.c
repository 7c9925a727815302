#include "state/space.h"

#include <math.h>

#include "base/log.h"

uint64_t space_used(const struct state *state)
{
    uint64_t bytes = state->written + state->matrix_bytes;
    for (int i = 0; i < JOB_STATES; i++)
        bytes += state->store.bytes[i];
    return bytes;
}

static uint64_t minus(uint64_t bytes, uint64_t less)
{
    return bytes - MIN(bytes, less);
}

/* How far the folder can grow before the disk is full; or without end, if max-disk comes first,
 * since from there on each new byte takes the place of an old one. */
static uint64_t room_on_disk(const struct state *state)
{
    uint64_t free = folder_disk_space(&state->folder).free;
    return free >= minus(state->max_disk, space_used(state)) ? UINT64_MAX : free;
}

static bool fail_disk_full(uint64_t bytes, uint64_t room, struct error *error)
{
    return fail(error, STATUS_BUSY,
                "the state folder's disk is full: %.1f MiB are needed, and %.1f MiB are free",
                (double)bytes / MIB, (double)room / MIB);
}

/* What running jobs have written counts as free, since they may yet give it back. */
bool space_check_free(const struct state *state, uint64_t bytes, struct error *error)
{
    uint64_t room = room_on_disk(state);
    return minus(bytes, state->written) <= room || fail_disk_full(bytes, room, error);
}

static uint64_t live_bytes(const struct state *state)
{
    return state->reserved + state->store.bytes[JOB_QUEUED] + state->matrix_bytes;
}

uint64_t space_available(const struct state *state)
{
    uint64_t on_disk = minus(room_on_disk(state), state->reserved - state->written);
    return MIN(minus(state->max_disk, live_bytes(state)), on_disk);
}

static void remove_files(struct state *state, const struct job_ids *doomed)
{
    for (int i = 0; i < doomed->count; i++) {
        folder_remove(&state->folder, FOLDER_INPUTS, doomed->ids[i]);
        folder_remove(&state->folder, FOLDER_RESULTS, doomed->ids[i]);
        folder_remove_partial(&state->folder, doomed->ids[i]);
    }
}

bool space_delete(struct state *state, const struct job_ids *doomed, struct error *error)
{
    bool deleted = store_delete(&state->store, doomed, error);
    if (!deleted && !state->store.database.full)
        return false;
    /* On a full disk, deleting the records takes room that only their files can give. */
    remove_files(state, doomed);
    return deleted || store_delete(&state->store, doomed, error);
}

/* Deletes the oldest ended jobs until `bytes` more would fit, or none is left. */
static bool make_room(struct state *state, uint64_t bytes, struct error *error)
{
    while (space_used(state) + bytes > state->max_disk) {
        struct job_ids oldest;
        uint64_t excess = space_used(state) + bytes - state->max_disk;
        if (!store_oldest(&state->store, INFINITY, excess, &oldest, error))
            return false;
        if (oldest.count == 0)
            break;
        if (!space_delete(state, &oldest, error))
            return false;
        log_line(LOG_INFO, "deleted %d ended jobs to stay within max-disk", oldest.count);
    }
    return true;
}

bool space_reserve(struct state *state, struct claim *claim, uint64_t bytes, struct error *error)
{
    uint64_t more = minus(bytes, claim->reserved);
    if (more == 0)
        return true;
    if (live_bytes(state) + more > state->max_disk)
        return fail(error, STATUS_BUSY,
                    "jobs that have not ended%s take %.1f MiB, and max-disk is %.1f MiB",
                    state->matrix_bytes ? ", and stored matrices," : "",
                    (double)live_bytes(state) / MIB, (double)state->max_disk / MIB);
    uint64_t available = space_available(state);
    if (more > available)
        return fail_disk_full(bytes, claim->reserved + available, error);
    claim->reserved += more;
    state->reserved += more;
    return true;
}

bool space_use(struct state *state, struct claim *claim, uint64_t bytes, struct error *error)
{
    uint64_t more = minus(bytes, claim->written);
    if (!make_room(state, more, error))
        return false;
    claim->written += more;
    state->written += more;
    return true;
}

void space_adopt(struct state *state, struct claim *claim, uint64_t bytes)
{
    *claim = (struct claim){ bytes, bytes };
    state->reserved += bytes;
    state->written += bytes;
}

void space_release(struct state *state, struct claim *claim)
{
    state->reserved -= claim->reserved;
    state->written -= claim->written;
    *claim = (struct claim){ 0 };
}

static bool let_grow(struct saving *saving, uint64_t bytes, struct error *error)
{
    struct arrival *arrival = (struct arrival *)saving;
    if (!task_check(arrival->task, error))
        return false;
    pthread_mutex_lock(&arrival->state->lock);
    bool made = space_use(arrival->state, &arrival->claim, arrival->claim.written + bytes, error);
    pthread_mutex_unlock(&arrival->state->lock);
    return made;
}

/* Whether a result would fit, once `bytes` have arrived and no other job runs. */
static bool leaves_room(const struct state *state, uint64_t bytes, uint64_t result_bytes)
{
    uint64_t staying = state->store.bytes[JOB_QUEUED] + state->matrix_bytes + state->arriving_bytes;
    return result_bytes <= minus(state->max_disk, staying + bytes) &&
           minus(bytes + result_bytes, state->written) <= room_on_disk(state);
}

/* Either the new job's result fits, so that it can run first, or the largest other result does. */
bool space_admit(struct state *state, struct arrival *arrival, struct task *task, uint64_t bytes,
                 uint64_t result_bytes, struct error *error)
{
    uint64_t largest = 0;
    if (!leaves_room(state, bytes, result_bytes) &&
        !store_largest_result(&state->store, &largest, error))
        return false;
    if (largest && !leaves_room(state, bytes, largest))
        return fail(error, STATUS_BUSY,
                    "a job that has not ended needs %.1f MiB of disk for its result, and %.1f MiB "
                    "more would leave it too little of max-disk or of the disk",
                    (double)largest / MIB, (double)bytes / MIB);
    *arrival = (struct arrival){ { let_grow }, state, task };
    bool reserved = space_reserve(state, &arrival->claim, bytes, error);
    state->arriving_bytes += arrival->claim.reserved;
    return reserved;
}

void space_end_arrival(struct state *state, struct arrival *arrival)
{
    state->arriving_bytes -= arrival->claim.reserved;
    space_release(state, &arrival->claim);
}

bool space_expire(struct state *state, double ended_before)
{
    struct job_ids expired;
    struct error error;
    return make_room(state, 0, &error) &&
           store_oldest(&state->store, ended_before, UINT64_MAX, &expired, &error) &&
           expired.count && space_delete(state, &expired, &error);
}
