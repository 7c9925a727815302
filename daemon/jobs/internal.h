/* What the files of daemon/jobs share. The functions here expect the state's lock to be held,
 * unless they say otherwise. */
#pragma once

#include "jobs/jobs.h"
#include "state/matrices.h"
#include "state/space.h"

/* One job can fill every device. A few more keep them busy during its host work, and let short
 * jobs pass a long one. */
#define JOB_RUNNERS 4

struct runner {
    struct jobs *jobs;

    /* While it holds a job, its copy is newer than the store's. Cancelling takes the job away. */
    bool holds_job;
    struct job job;
    struct task task; /* while the job is running */

    /* Its waits for memory since its progress last moved. */
    struct stall {
        double progress;
        int pauses, vain_pauses;
    } stall;
};

struct jobs {
    struct jobs_options options;
    struct state *state;                /* its lock guards the rest of this too */
    pthread_t threads[JOB_RUNNERS + 1]; /* the keeper, and then the runners */
    int thread_count;

    pthread_cond_t stopped;
    uint64_t endings;
    bool stopping;
    uint64_t arriving;           /* jobs whose inputs are being saved */
    struct set_aside *set_aside; /* a list; see queue.c */
    atomic_bool queue_is_unreadable;
    _Atomic int running, requests;
    int running_alone; /* runners that run, or wait to run, with no other job beside them */
    struct runner runners[JOB_RUNNERS];
};

/* queue.c */

/* STATUS_LIMIT if a job of this size could never be kept beside the matrices that were stored when
 * it was accepted. Needs no lock. */
bool queue_check_size(struct state *, uint64_t job_bytes, double accepted, struct error *);

/* Gives the runner the oldest job that can start, if there is one. */
bool queue_take(struct runner *);
struct runner *queue_holder(struct jobs *, int64_t number); /* the runner that took it, or NULL */

/* The reservation of disk that a job could not get. */
struct lack {
    uint64_t bytes;
    bool is_estimate; /* so the job was accepted without a check that it fits */
};

/* Returns the runner's job to the queue until it can have that. False if no other work is to blame,
 * so that waiting would not help. */
bool queue_wait_for_room(struct runner *, struct lack);

/* Stores the job, and if it has ended, drops its inputs and wakes whoever waits. */
bool queue_record(struct jobs *, const struct job *, struct error *);

/* The same for a job that has failed or is cancelled, which it is from now on even if the database
 * cannot be written. queue_record_ends tries again. */
bool queue_end(struct jobs *, const struct job *, struct error *);
void queue_record_ends(struct jobs *);

/* A job that waits for disk, or whose end is not yet on record; or NULL. */
const struct job *queue_find(struct jobs *, int64_t number);
void queue_forget(struct jobs *, int64_t number);
void queue_free(struct jobs *);

/* runner.c */

void *runner_main(void *runner); /* takes the lock itself */

/* A job as its runner or the queue knows it, which is newer than the store's copy; or NULL. */
const struct job *runner_latest(struct jobs *, int64_t number);

/* crowding.c */

/* For memory_set_waiter, on a runner's thread. Takes the lock itself. */
bool crowding_wait(void *runner, struct error *);

/* strikes.c */

/* Records a strike against a job, and its failure if that was the last. */
void strike(struct jobs *, struct job *, const char *cause);

/* At the start: the jobs that were running when the last process died. */
void strike_survivors(struct jobs *);

/* result.c */

/* What one run of a job leaves. */
struct outcome {
    struct job_result result;
    struct claim claim; /* the caller's to release */
    struct lack lack;   /* zero, unless the run failed for lack of disk */
};

/* Runs a copy of the runner's job into a file in results/. On failure no file is left, unless it
 * was interrupted and can resume. Call it without the lock. */
bool result_make(struct runner *, const struct job *, struct outcome *, struct error *);
