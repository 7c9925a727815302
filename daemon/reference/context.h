/* What the orbits of a server or a command share: their settings, and the cache. Whoever starts the
 * scheduler starts this too, and tasks find it there. */
#pragma once

#include "params/param.h"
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

    struct orbit_patience *patience; /* only in a copy that is one task's own; or NULL */
};

struct orbit_settings {
    const char *engine;
    int threads;
};

/* The rows for orbit-engine and orbit-threads, for a table with orbit_settings at this offset. */
#define ORBIT_PARAMS(at)                                                                        \
    { "orbit-engine", PARAM_TEXT, (at) + offsetof(struct orbit_settings, engine), "auto",       \
      .help = "For the orbits of deep views: auto, or one engine of gmp, avx2, ifma and fft" }, \
    {                                                                                           \
        "orbit-threads", PARAM_CHOICE, (at) + offsetof(struct orbit_settings, threads), "auto", \
            .choices = PARAM_CHOICES("auto", "1", "3"),                                         \
            .help = "Threads that share a step of an orbit; auto is 3 where that pays"          \
    }

/* Whether this is `auto`, or an engine that can run here. */
bool orbit_engine_check(const char *name, struct error *);

struct orbit_context *orbit_context_start(const struct orbit_settings *, struct error *);
void orbit_context_stop(struct orbit_context *); /* once its tasks have ended; accepts NULL */

/* The task's, or the defaults. */
const struct orbit_context *orbit_context_of(const struct task *);

/* Shows the progress of the orbit that a task waits for. STATUS_CANCELLED once its patience is at
 * an end. */
bool orbit_report(struct task *, const struct orbit_progress *, struct error *);

struct orbit_cache_report {
    uint64_t hits, misses;
    uint64_t orbits, bytes;
};

struct orbit_cache_report orbit_cache_report(struct orbit_cache *);
