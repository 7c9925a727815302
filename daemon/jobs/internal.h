/* What the files of daemon/jobs share. The functions here expect the lock to be held, unless they
 * say otherwise. */
#pragma once

#include <sys/queue.h>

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

    /* Its waits for memory since its progress last moved. */
    struct stall {
        double progress;
        int pauses, vain_pauses;
    } stall;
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
    uint64_t arriving; /* jobs whose inputs are being saved */
    LIST_HEAD(, set_aside) set_aside;
    atomic_bool queue_is_unreadable;
    uint64_t arriving_bytes;  /* of inputs and matrices that are being saved */
    uint64_t reserved;        /* bytes promised to files that have no record yet */
    _Atomic uint64_t written; /* the part of them for which room has been made */
    _Atomic int running, requests;
    int soloists; /* runners that run, or wait to run, with no other job beside them */
    struct runner runners[JOB_RUNNERS];
    int64_t last_matrix_number;
    _Atomic uint64_t matrix_bytes;

    /* Changing the list takes both locks, this one second. Requests find their matrices under it
     * alone, and so never wait for a commit. */
    pthread_mutex_t matrices_lock;
    TAILQ_HEAD(, matrix_entry) matrices; /* by name, after those that have none */
};

/* queue.c */

/* Gives the runner the oldest job that can start, if there is one. */
bool queue_take(struct runner *);

/* The reservation of disk that a job could not get. */
struct lack {
    uint64_t bytes;
    bool is_estimate; /* so nobody has found that it fits */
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

/* What is known of a job that has been set aside in either way, or NULL. */
const struct job *queue_find(struct jobs *, int64_t number);
void queue_forget(struct jobs *, int64_t number);
void queue_free(struct jobs *);

/* matrices.c */

bool matrices_open(struct jobs *, struct error *);
void matrices_close(struct jobs *);
bool matrices_have_file(struct jobs *, const char *id);

/* Adds the ones that the job was submitted with. */
bool matrices_add_to_args(struct jobs *, const struct job *, struct args *, struct error *);

/* The disk that those with a name take, if they got it by that time of day. Needs no lock. */
uint64_t matrices_bytes_as_of(struct jobs *, double time);

/* Removes those that have no name and are no longer used. */
void matrices_collect(struct jobs *);

/* runner.c */

void *runner_main(void *runner); /* takes the lock itself */
struct runner *runner_holding(struct jobs *, int64_t number);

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

/* space.c */

/* Disk for one file that has no record yet. It is reserved ahead, so that jobs which cannot all fit
 * do not all start, but ended jobs make room for it only as it is written. */
struct claim {
    uint64_t reserved, written;
};

/* A job's inputs or a matrix, while it is saved. */
struct arrival {
    struct saving saving; /* for the folder, which calls it without the lock */
    struct jobs *jobs;
    struct task *task;
    struct claim claim;
};

uint64_t space_used(const struct jobs *); /* needs no lock */

/* STATUS_LIMIT if a job of this size could never be kept beside the matrices that were stored when
 * it was accepted. Needs no lock. */
bool space_check(struct jobs *, uint64_t job_bytes, double accepted, struct error *);

/* STATUS_BUSY if the disk has not this much to give, whatever max-disk says. Needs no lock. */
bool space_check_free(const struct jobs *, uint64_t bytes, struct error *);

/* The most that could be reserved now. */
uint64_t space_available(const struct jobs *);

/* Grows the reservation to `bytes`. STATUS_BUSY if that much is not available. */
bool space_reserve(struct jobs *, struct claim *, uint64_t bytes, struct error *);

/* Lets the file grow to `bytes` of its reservation, deleting the oldest ended jobs if need be. */
bool space_use(struct jobs *, struct claim *, uint64_t bytes, struct error *);

/* Makes an empty claim that of a file which is on the disk already. */
void space_adopt(struct jobs *, struct claim *, uint64_t bytes);

/* Once the file has a record, or is gone. */
void space_release(struct jobs *, struct claim *);

/* Reserves `bytes` that will stay while jobs run. STATUS_BUSY unless there is still an order in
 * which every live job has room for its result, this one's included; a matrix has NO_RESULT. The
 * arrival starts zeroed, and needs space_end_arrival in any case. */
#define NO_RESULT UINT64_MAX
bool space_admit(struct jobs *, struct arrival *, struct task *, uint64_t bytes,
                 uint64_t result_bytes, struct error *);
void space_end_arrival(struct jobs *, struct arrival *);

bool space_delete(struct jobs *, const struct job_ids *, struct error *);

/* Removes the files that a crash left without a record. */
void space_sweep(struct jobs *);

/* The thread that deletes expired jobs, and calls queue_record_ends and matrices_collect. Takes the
 * lock itself. */
void *space_keeper_main(void *jobs);

/* result.c */

/* What one run of a job leaves. */
struct outcome {
    struct job_result result;
    struct claim claim; /* the caller's to release */
    struct lack lack;   /* of no bytes, unless that is why it failed */
};

/* Runs a copy of the runner's job into a file in results/. On failure no file is left, unless it
 * was interrupted and can resume. Call it without the lock. */
bool result_make(struct runner *, const struct job *, struct outcome *, struct error *);
