/* The process-wide budget, max-memory, for whatever a request can make large. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* All that is installed, until it is set. */
void memory_set_limit(uint64_t bytes);
uint64_t memory_limit(void);
uint64_t memory_in_use(void);
uint64_t memory_installed(void); /* RAM, or the cgroup's limit if that is less */

/* STATUS_LIMIT if `what` could never fit, STATUS_BUSY if it does not fit now. */
bool memory_reserve(uint64_t bytes, const char *what, struct error *);
void memory_release(uint64_t bytes);

enum cache_kind { CACHE_OF_ORBITS, CACHE_OF_MATRICES, CACHE_KINDS };

/* Names a cache to shrink when the budget runs out. `evict` frees something and returns true,
 * or has nothing left to free. It runs on whichever thread is reserving, so name
 * it, or NULL, only while no other thread is. */
void memory_set_evictor(enum cache_kind, bool (*evict)(void *cache), void *cache);
