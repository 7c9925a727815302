/* What the orbits of a process share: their settings and their cache. Like max-memory, to which the
 * cache gives way, they are set before any task starts. */
#pragma once

#include <limits.h>

#include "scheduler/task.h"

enum { ORBIT_THREADS_AUTO, ORBIT_THREADS_ONE, ORBIT_THREADS_THREE };

/* It is all zero before orbits_start. Orbits are then computed as `auto` says, and not kept. */
extern struct orbit_context {
    const struct orbit_engine *engine; /* that is forced, or NULL */
    int threads;
    bool has_spare_cores;
    struct orbit_cache *cache;
    char folder[PATH_MAX]; /* where slow orbits are kept, or "" */
    uint64_t max_cache;
} orbit_context;

/* How far an orbit has come. Any thread may read it. */
struct orbit_progress {
    _Atomic double share; /* an estimate, from 0 to 1 */
    _Atomic uint64_t points;
};

/* Follows the orbit that a task waits for. Between orbits its progress is zero. */
struct orbit_watch {
    double patience; /* seconds for which the task waits, from when it first has to */
    double since;    /* that time, or 0 */
    struct orbit_progress progress;
};

/* For the task on the calling thread; NULL ends it. */
void orbit_set_watch(struct orbit_watch *);

/* Passes an orbit's progress on to the task and its watch. STATUS_CANCELLED once the watch's
 * patience has run out. */
bool orbit_report(struct task *, const struct orbit_progress *, struct error *);
void orbit_report_ready(void);
