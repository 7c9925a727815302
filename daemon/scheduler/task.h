/* One request, job or command in progress. It runs as ordinary blocking code on a thread of its
 * own; other threads only cancel it and read its progress. */
#pragma once

#include <pthread.h>

#include "base/blob.h"
#include "base/thread_pool.h"

#define TASK_MAX_PHASES 8
#define TASK_POLL_SECONDS 0.02 /* how often a waiting task looks whether it was cancelled */

/* From the highest. Public work is that of requests which lack the token. */
enum priority { PRIORITY_INTERACTIVE, PRIORITY_PUBLIC, PRIORITY_JOB, PRIORITIES };

static inline enum account priority_account(enum priority priority)
{
    return priority == PRIORITY_PUBLIC ? ACCOUNT_PUBLIC : ACCOUNT_GENERAL;
}

struct phase {
    const char *name; /* a literal */
    double seconds;
};

struct task {
    struct scheduler *scheduler;
    enum priority priority;
    double max_seconds;           /* 0 for no limit */
    bool has_public_seconds;      /* its limit of time is max-public-seconds */
    atomic_bool waits_for_memory; /* for any thread */
    double started;
    double device_seconds; /* that its closed runs have taken */

    /* Private. */
    atomic_bool cancelled;
    _Atomic double progress;
    double stage_from, stage_to;
    pthread_mutex_t lock; /* for the phases */
    struct phase phases[TASK_MAX_PHASES], *current;
    int phase_count;
    double phase_started;
    const char *free_phase; /* see task_set_budget */
    double budget_seconds;
    double virtual_time; /* where its last run ended, and its next begins */
    bool ran_unspoiled;  /* it opened a run before any device spoiled the process */
    double host_since;   /* when it got its core, or 0 */
};

void task_init(struct task *, struct scheduler *, enum priority, double max_seconds);

/* False once the task is cancelled or out of time. Long loops ask every few milliseconds. */
bool task_check(struct task *, struct error *);

/* Charges the time from now on to this phase, or to none if NULL. */
void task_phase(struct task *, const char *name);

/* Once its phases other than `free_phase` have taken so long, the task counts as cancelled. 0 ends
 * that. */
void task_set_budget(struct task *, double seconds, const char *free_phase);

/* From now on, task_advance's 0 to 1 fills the progress from where it is up to `until`. */
void task_stage(struct task *, double until);
void task_advance(struct task *, double fraction);

/* Brackets slow host work (orbits, parsing, libpng), of which only one a core runs at a time.
 * Long work calls task_host_turn now and then: task_check that also lets waiting tasks have a go.
 * Leave only after entering succeeded; a failed turn still needs its leave. */
bool task_host_enter(struct task *, struct error *);
bool task_host_turn(struct task *, struct error *);
void task_host_leave(struct task *);

/* Leaves the task's core, if it has one, to others meanwhile. */
bool task_sleep(struct task *, double seconds, struct error *);

/* The host's threads, which all tasks share for their loops. */
struct thread_pool *task_threads(const struct task *);

/* Takes up to `wanted` cores that no task is using, for threads that will spin, and says how many.
 * Tasks may be waiting for them, so they go back within milliseconds. */
int task_borrow_cores(struct task *, int wanted);
void task_return_cores(struct task *, int count);

/* For any thread. */
void task_cancel(struct task *);
double task_progress(const struct task *);
int task_phases(struct task *, struct phase phases[TASK_MAX_PHASES]);
