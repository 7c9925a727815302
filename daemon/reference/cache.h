/* Orbits, most recently used first. The cache only remembers: whatever it holds, the same spec
 * gives the same orbit. */
#pragma once

#include "reference/orbit.h"

/* While it lasts, it is what gives way when max-memory is reached. */
struct orbit_cache *orbit_cache_start(struct error *);
void orbit_cache_stop(struct orbit_cache *);

/* From the cache, from another task that is building it, or built now. Needs orbit_free only
 * if it succeeds. */
bool orbit_cache_get(struct orbit *, const struct orbit_spec *, struct task *, struct error *);

struct orbit_cache_report {
    uint64_t hits, misses;
    uint64_t orbits, bytes;
};

struct orbit_cache_report orbit_cache_report(struct orbit_cache *);
