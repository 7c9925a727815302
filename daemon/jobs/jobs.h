/* Operations whose arguments and results are kept on disk, so that they outlive both the client
 * and the process. Any thread may call these functions; all but jobs_counts and jobs_check_health
 * can wait for the disk, so they belong on a task's thread. An unknown id is STATUS_NOT_FOUND. */
#pragma once

#include "ops/operation.h"
#include "state/state.h"

/* What it points to must outlive the jobs. */
struct jobs_options {
    struct scheduler *scheduler;
    const struct limits *limits;
    uint64_t max_queue; /* waiting jobs */
    double retention_seconds;
};

/* Carries on with the jobs that had not ended. */
struct jobs *jobs_start(struct state *, const struct jobs_options *, struct error *);

/* Interrupts the running jobs, which the next start runs again. Call it after the last other call
 * has returned, and before state_close and scheduler_stop. Accepts NULL. */
void jobs_stop(struct jobs *);

/* +1 for a request that may hold memory, and -1 at its end. Jobs wait for those. Never blocks. */
void jobs_count_request(struct jobs *, int change);

struct job_counts {
    uint64_t stored[JOB_STATES]; /* name them with job_state_name */
    uint64_t disk_bytes;         /* as counted against max-disk */
};

struct job_counts jobs_counts(struct jobs *);

/* STATUS_BUSY if the database is in no state to run jobs. */
bool jobs_check_health(const struct jobs *, struct error *);

/* Checks the args on the caller's task. On success the job and its inputs are on disk. */
bool jobs_submit(struct jobs *, const struct operation *, const struct args *, struct task *,
                 struct job *, struct error *);

struct patience {
    double seconds;
    bool (*lasts)(void *context); /* asked a few times a second */
    void *context;
};

/* The job as it is once it has ended or patience has run out. */
bool jobs_wait(struct jobs *, const char *id, struct patience, struct job *, struct error *);

/* Fills `page` with up to *count jobs whose number is below `before`, newest first. */
bool jobs_list(struct jobs *, int64_t before, struct job *page, size_t *count, struct error *);

/* The job's args, if all are text and still known; otherwise none. */
bool jobs_params(struct jobs *, const char *id, struct args *, struct error *);

/* These give the job as it is afterwards, and do nothing to one in the wrong state: jobs_cancel
 * is for a live job, jobs_delete for an ended one, jobs_open_result (else *fd is -1) for one that
 * is done. The descriptor is the caller's, and outlives the job. */
bool jobs_cancel(struct jobs *, const char *id, struct job *, struct error *);
bool jobs_delete(struct jobs *, const char *id, struct job *, struct error *);
bool jobs_open_result(struct jobs *, const char *id, struct job *, int *fd, struct error *);
