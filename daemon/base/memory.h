/* The process-wide budget, max-memory, for whatever a request can make large. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* All that is installed, until it is set. */
void memory_set_limit(uint64_t bytes);
uint64_t memory_limit(void);
uint64_t memory_in_use(void);
uint64_t memory_installed(void); /* RAM, or the cgroup's limit if that is less */

/* STATUS_LIMIT if `what` could never fit. */
bool memory_check(uint64_t bytes, const char *what, struct error *);

/* The same, and STATUS_BUSY if it does not fit now. */
bool memory_reserve(uint64_t bytes, const char *what, struct error *);
void memory_release(uint64_t bytes);

/* Has the calling thread wait for memory in place of failing; NULL ends that. `wait` pauses, and
 * says whether to try again. It runs wherever the thread reserves, so no lock may be held there. */
void memory_set_waiter(bool (*wait)(void *context, struct error *), void *context);

/* After a STATUS_BUSY, whether the calling thread has waited and is to try again. */
bool memory_wait(struct error *);

/* Requests that lack the token may together hold only a share of the budget. The functions above
 * are for the general account, which may take all of it. */
enum account { ACCOUNT_GENERAL, ACCOUNT_PUBLIC, ACCOUNTS };

uint64_t memory_limit_of(enum account);
const char *memory_limit_name(enum account); /* for messages */
bool memory_reserve_in(enum account, uint64_t bytes, const char *what, struct error *);
void memory_release_in(enum account, uint64_t bytes);

/* The account that the calling thread works for, and that its new blobs are counted in. */
enum account memory_account(void);
void memory_set_account(enum account);

enum cache_kind { CACHE_OF_PUBLIC_ORBITS, CACHE_OF_ORBITS, CACHE_OF_MATRICES, CACHE_KINDS };

/* Names a cache to shrink when the budget runs out. `evict` frees something and returns true,
 * or has nothing left to free. It runs on whichever thread is reserving, so name
 * it, or NULL, only while no other thread is. */
void memory_set_evictor(enum cache_kind, bool (*evict)(void *cache), void *cache);
