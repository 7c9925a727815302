/* What the orbits of a server or a command share: their settings, and the cache. Whoever starts the
 * scheduler starts this too, and tasks find it there. */
#pragma once

#include "scheduler/task.h"

enum { ORBIT_THREADS_AUTO, ORBIT_THREADS_ONE, ORBIT_THREADS_THREE };

/* How long a task waits for orbits, from when it first has to. */
struct orbit_patience {
    double seconds;
    double since; /* starts as 0 */
};

struct orbit_context {
    const struct orbit_engine *engine; /* that is forced, or NULL */
    int threads;
    bool has_spare_cores;
    struct orbit_cache *cache; /* NULL for a task with no context */
    const char *folder;        /* where slow orbits are kept, or NULL */
    uint64_t max_cache;

    struct orbit_patience *patience; /* only in a copy that is one task's own; or NULL */
};

/* The task's, or the defaults. */
const struct orbit_context *orbit_context_of(const struct task *);

/* Shows the progress of the orbit that a task waits for. STATUS_CANCELLED once its patience is at
 * an end. */
bool orbit_report(struct task *, const struct orbit_progress *, struct error *);
