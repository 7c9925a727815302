/* Keeps the state folder within max-disk. These functions expect the state's lock to be held,
 * unless they say otherwise. */
#pragma once

#include "state/state.h"

/* Disk for one file that has no record yet. It is reserved ahead, so that jobs which cannot all fit
 * do not all start, but ended jobs make room for it only as it is written. */
struct claim {
    uint64_t reserved, written;
};

/* A job's inputs or a matrix, while it is saved. */
struct arrival {
    struct saving saving; /* for the folder, which calls it without the lock */
    struct state *state;
    struct task *task;
    struct claim claim;
};

uint64_t space_used(const struct state *); /* needs no lock */

/* STATUS_BUSY if the disk has not this much to give, whatever max-disk says. Needs no lock. */
bool space_check_free(const struct state *, uint64_t bytes, struct error *);

/* The most that could be reserved now. */
uint64_t space_available(const struct state *);

/* Grows the reservation to `bytes`. STATUS_BUSY if that much is not available. */
bool space_reserve(struct state *, struct claim *, uint64_t bytes, struct error *);

/* Lets the file grow to `bytes` of its reservation, deleting the oldest ended jobs if need be. */
bool space_use(struct state *, struct claim *, uint64_t bytes, struct error *);

/* Makes an empty claim that of a file which is on the disk already. */
void space_adopt(struct state *, struct claim *, uint64_t bytes);

/* Once the file has a record, or is gone. */
void space_release(struct state *, struct claim *);

/* Reserves `bytes` that will stay while jobs run. STATUS_BUSY unless there is still an order in
 * which every live job has room for its result, this one's included; a matrix has NO_RESULT. The
 * arrival starts zeroed, and needs space_end_arrival in any case. */
#define NO_RESULT UINT64_MAX
bool space_admit(struct state *, struct arrival *, struct task *, uint64_t bytes,
                 uint64_t result_bytes, struct error *);
void space_end_arrival(struct state *, struct arrival *);

bool space_delete(struct state *, const struct job_ids *, struct error *);

/* Deletes a batch of the jobs that ended before this time of day, or that no longer fit. Returns
 * whether there may be more. */
bool space_expire(struct state *, double ended_before);
