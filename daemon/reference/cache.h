/* The process's orbits, most recently used first. It only remembers: whatever it holds, the same
 * spec gives the same orbit. */
#pragma once

#include "reference/orbit.h"

/* The orbit with its leaps: from the cache, from a task that is tracing it, or traced now. Needs
 * orbit_free only if it succeeds. */
bool orbit_cache_get(struct orbit *, const struct orbit_spec *, struct task *, struct error *);

struct orbit_cache_report {
    uint64_t hits, misses;
    uint64_t orbits, bytes;
};

struct orbit_cache_report orbit_cache_report(void);
