/* What the scheduler's files share. One lock guards it all; it is never held during a device call.
 *
 * A run keeps its open pieces as slots, in order. A device works on a slot through an attempt,
 * which can be cut loose from it at any time: when the run closes, or the device hangs. */
#pragma once

#include <sys/queue.h>

#include "device/allocator.h"
#include "device/kinds.h"
#include "scheduler/scheduler.h"

#define ANY_DEVICE (-1)

/* An urgent step is first awaited by spinning, on its worker and on its task's thread. */
#define SPIN_SECONDS 1.5e-3

struct slot {
    struct output output; /* whole once it has bytes */
    struct attempt *attempt;
    const struct worker *failed_on;
    double progress;
    int recuts;
    STAILQ_ENTRY(slot) link;
};

struct attempt {
    struct piece piece; /* its worker's alone */
    struct run *run;
    struct slot *slot; /* NULL once nobody wants the output */
    bool in_stream, has_stepped;
    bool is_shared; /* with other devices, so its turn is one step and is then reviewed */
    bool is_extra;  /* it took its scratch while the device was crowded */
    double seconds, stepped_seconds;             /* the latter without preloading */
    double reviewed_at, reviewed_progress, pace; /* in stepped_seconds */
    LIST_ENTRY(attempt) link;
    max_align_t state[];
};

struct run {
    struct scheduler *scheduler;
    struct task *task; /* for the task's own thread */
    struct plan plan;
    enum priority priority;
    int only_device;
    atomic_int holders; /* the task, and each attempt */

    uint64_t input_bytes; /* that a device must have room for */
    uint64_t units_cut, units_taken, units_to_redo;
    STAILQ_HEAD(, slot) slots;
    int slot_count;
    uint64_t bytes_waiting;
    struct error error;
    pthread_cond_t changed;
    atomic_bool has_news;
    double spin_until; /* the task awaits outputs without sleeping; 0 if it is not worth it */

    double seconds;      /* of streams' time so far, with that of the task's earlier runs */
    double own_seconds;  /* without it */
    double virtual_time; /* see policy.c */
    TAILQ_ENTRY(run) link;
    struct share {
        double units_per_second; /* 0 until measured */
        int in_streams, parked;
        size_t scratch_wanted; /* by a piece that was deferred, or 0 */
    } shares[];                /* by device */
};

struct stream {
    struct attempt *attempt;
    bool urgent, awaited, last_step;
    double turn_started, step_started;
};

struct worker {
    struct scheduler *scheduler;
    int index;
    pthread_t thread;
    bool has_thread;
    pthread_cond_t woken;
    atomic_bool has_news;

    struct device device;
    struct allocator allocator;
    struct stream streams[DEVICE_MAX_STREAMS]; /* the worker's own */
    LIST_HEAD(, attempt) attempts;
    double last_piece_ended;
    bool has_left_work;     /* to others, and so must hear when what they hold changes */
    uint64_t refused_bytes; /* of the latest inputs that it had no room for, or 0 */
    double refused_at;

    struct device_report report;
    _Atomic double waiting_since; /* the start of its oldest unfinished step, or 0 */
    double suspected_since;
    double spin_until; /* for news, before it sleeps */
};

struct host {
    pthread_mutex_t lock; /* its own: turns never wait for the devices' lock */
    TAILQ_HEAD(waiters, waiter) waiters, public_waiters;
    bool public_was_last; /* to be handed a core */
    int free_cores;
    struct thread_pool *threads;
};

struct scheduler {
    pthread_mutex_t lock;
    pthread_cond_t started;
    TAILQ_HEAD(, run) runs;
    int run_count;
    uint64_t bytes_waiting;
    struct fair_queue {
        double present; /* in virtual time */
        int runs;
    } queue, public_queue;
    double public_virtual_time; /* of public_queue as a whole, in `queue` */

    struct host host;
    double hang_seconds;
    bool stopping, spoiled;
    struct device_list list;
    struct worker workers[];
};

static inline void scheduler_wake(struct worker *worker)
{
    worker->has_news = true;
    pthread_cond_signal(&worker->woken);
}

static inline void scheduler_wake_workers(struct scheduler *scheduler)
{
    for (int i = 0; i < scheduler->list.count; i++)
        scheduler_wake(&scheduler->workers[i]);
}

/* ---- Each file calls only those after it, and scheduler.c is the first ---- */

/* worker.c */
void *worker_main(void *worker);

/* run.c */
struct run *run_open_on(struct task *, int device, const struct plan *, struct error *);

/* health.c */
int health_count(const struct scheduler *, enum device_state);
void health_find_hung(struct scheduler *);
void health_retire(struct worker *, enum device_state, const char *problem);

/* attempt.c */
struct attempt *attempt_begin(struct run *, struct worker *);
void attempt_succeed(struct attempt *);
void attempt_fail(struct attempt *, const struct worker *, const struct error *);
void attempt_withdraw(struct attempt *); /* leaves its slot to another device */
void attempt_free(struct attempt *);     /* once it is off its worker's list; needs no lock */
void run_release(struct run *);          /* its last holder frees it; needs no lock */

/* policy.c */
void policy_enter(struct run *);
void policy_leave(struct run *);
size_t policy_scratch_allowance(const struct worker *, enum priority);
struct run *policy_choose(struct worker *);
bool policy_is_urgent(const struct run *);
void policy_charge(struct run *, double seconds);

/* sharing.c */
uint64_t sharing_room(const struct worker *);
bool sharing_admits(const struct run *, const struct worker *);
bool sharing_has_peers(const struct run *, const struct worker *);
bool sharing_is_light(const struct attempt *,
                      const struct worker *); /* it leaves the device room */
bool sharing_fills_device(const struct worker *, int pieces, int heavy_pieces);
struct slot *sharing_slot_to_redo(const struct run *, const struct worker *);
/* For a new run that will be one piece: the fastest idle device, and of equals the one that worked
 * last, which may still be awake and have the inputs. Otherwise NULL. */
struct worker *sharing_sole_taker(const struct run *);
bool sharing_wants_piece(const struct run *, struct worker *);
uint64_t sharing_piece_units(const struct run *, const struct worker *, uint64_t most);
double sharing_slice_seconds(const struct attempt *, const struct worker *); /* or INFINITY */
bool sharing_review(struct attempt *, const struct worker *); /* true if it is to be cut again */

/* host.c */
void host_start(struct host *);
void host_stop(struct host *);
