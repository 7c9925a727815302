/* The jobs' records, as docs/jobs.md describes them. Each function is one transaction. A job that
 * is running is stored as queued, which is what it becomes if the process dies. For one thread at
 * a time, except for reading the totals. */
#pragma once

#include "params/args.h"
#include "state/database.h"
#include "state/job.h"

#define STORE_BATCH 64

/* More than a record takes, so that max-disk also bounds their number. */
#define RECORD_BYTES KIB

struct store {
    struct database database;
    int64_t last_number; /* that a job has been given */
    _Atomic uint64_t jobs[JOB_STATES], bytes[JOB_STATES];
};

struct job_ids {
    char ids[STORE_BATCH][JOB_ID_SIZE];
    int count;
};

/* Close its database even if opening fails. */
bool store_open(struct store *, const char *path, bool must_exist, struct error *);

/* The bytes that a job with these args counts for while it is live, its inputs included. */
uint64_t store_size_of(const struct args *);

/* `result_bytes` is the least that its result will take. */
bool store_add(struct store *, const struct job *, const struct args *, uint64_t result_bytes,
               struct error *);

/* The largest of those among the live jobs, or 0. */
bool store_largest_result(struct store *, uint64_t *bytes, struct error *);

/* Records a live job's strikes and, if it has ended, how. That forgets all but small args. */
bool store_update(struct store *, const struct job *, struct error *);
bool store_delete(struct store *, const struct job_ids *, struct error *);

bool store_find(struct store *, const char *id, struct job *, struct error *);
bool store_list(struct store *, int64_t before, struct job *, size_t *count, struct error *);

/* The oldest live job that `is_wanted`, or else STATUS_NOT_FOUND. */
bool store_first_live(struct store *, bool (*is_wanted)(void *context, int64_t number),
                      void *context, struct job *, struct error *);

/* Files become slices of `inputs`, which is NULL if there were no bytes to keep. Stored matrices
 * are left out. */
bool store_args(struct store *, const struct job *, struct blob *inputs, struct args *,
                struct error *);

/* Adds nothing if some of the args were files, or if they have been forgotten. */
bool store_params(struct store *, const struct job *, struct args *, struct error *);

/* The jobs that ended first and before that time, no more than it takes to make up `bytes`. */
bool store_oldest(struct store *, double ended_before, uint64_t bytes, struct job_ids *,
                  struct error *);
