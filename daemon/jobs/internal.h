/* What the files of daemon/jobs share. The functions here expect the lock to be held, unless they
 * say otherwise. */
#pragma once

#include "jobs/folder.h"
#include "jobs/jobs.h"
#include "jobs/store.h"

/* One job can fill every device. A few more keep them busy during its host work, and let short
 * jobs pass a long one. */
#define JOB_RUNNERS 4

struct runner {
    struct jobs *jobs;
    pthread_t thread;
    bool has_thread;

    /* While it holds a job, its copy is newer than the store's. Cancelling takes the job away. */
    bool holds_job;
    struct job job;
    struct task task; /* while the job is running */
};

struct jobs {
    struct jobs_options options;
    struct folder folder;
    pthread_t keeper;
    bool has_keeper;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed, stopped;
    uint64_t endings;
    bool stopping;
    struct store store;
    int64_t last_number;
    uint64_t arriving;        /* jobs whose inputs are being saved */
    _Atomic uint64_t claimed; /* bytes of max-disk for files that have no record yet */
    _Atomic int running;
    int soloists; /* runners that run, or wait to run, with no other job beside them */
    struct runner runners[JOB_RUNNERS];
};

/* runner.c */

void *runner_main(void *runner); /* takes the lock itself */
struct runner *runner_holding(struct jobs *, int64_t number);

/* Replaces a stored job by what its runner knows, if it has one. */
void runner_refresh(struct jobs *, struct job *);

/* Stores the job, and if it has ended, drops its inputs and wakes whoever waits. */
bool runner_record(struct jobs *, const struct job *, struct error *);

/* space.c */

uint64_t space_used(const struct jobs *); /* needs no lock */

/* STATUS_LIMIT if a job of this size could never be kept. Needs no lock. */
bool space_check(const struct jobs *, uint64_t job_bytes, struct error *);

/* Adds to `claimed`, first deleting the oldest ended jobs if need be. STATUS_BUSY, and nothing is
 * deleted, if live jobs are in the way. */
bool space_claim(struct jobs *, uint64_t bytes, struct error *);

bool space_delete(struct jobs *, const struct job_ids *, struct error *);

/* Removes the files that a crash left without a record. */
void space_sweep(struct jobs *);

/* The thread that deletes expired jobs. Takes the lock itself. */
void *space_keeper_main(void *jobs);

/* result.c */

/* Runs the job into a file on the results shelf, whose bytes stay claimed. On failure nothing is
 * left. Call it without the lock. */
bool result_make(struct jobs *, const struct job *, struct task *, struct job_result *,
                 struct error *);
