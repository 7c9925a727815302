#include "base/memory.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/cgroup.h"

#define PUBLIC_SHARE_DIVISOR 4

static _Atomic uint64_t limit, in_use, in_public_use; /* the last is part of in_use */
static _Thread_local enum account account_of_thread;
static _Thread_local struct {
    bool (*wait)(void *context, struct error *);
    void *context;
} waiter;
static struct evictor {
    bool (*evict)(void *cache);
    void *cache;
} evictors[CACHE_KINDS];

uint64_t memory_installed(void)
{
    uint64_t ram = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t allowed = cgroup_memory_limit();
    return MIN(ram, allowed);
}

void memory_set_limit(uint64_t bytes)
{
    limit = bytes;
}

uint64_t memory_limit(void)
{
    if (!limit)
        limit = memory_installed();
    return limit;
}

uint64_t memory_in_use(void)
{
    return in_use;
}

void memory_set_evictor(enum cache_kind kind, bool (*evict)(void *cache), void *cache)
{
    evictors[kind] = (struct evictor){ evict, cache };
}

uint64_t memory_limit_of(enum account account)
{
    return account == ACCOUNT_PUBLIC ? memory_limit() / PUBLIC_SHARE_DIVISOR : memory_limit();
}

const char *memory_limit_name(enum account account)
{
    return account == ACCOUNT_PUBLIC ? "the share of max-memory for requests with no token"
                                     : "max-memory";
}

enum account memory_account(void)
{
    return account_of_thread;
}

void memory_set_account(enum account account)
{
    account_of_thread = account;
}

void memory_set_waiter(bool (*wait)(void *context, struct error *), void *context)
{
    waiter.wait = wait;
    waiter.context = context;
}

bool memory_wait(struct error *error)
{
    return waiter.wait && waiter.wait(waiter.context, error);
}

/* Only its own orbits make room in the public share. */
static bool evict_something(enum account account)
{
    int kinds = account == ACCOUNT_PUBLIC ? CACHE_OF_PUBLIC_ORBITS + 1 : CACHE_KINDS;
    for (const struct evictor *each = evictors; each < evictors + kinds; each++)
        if (each->evict && each->evict(each->cache))
            return true;
    return false;
}

static bool could_fit(enum account account, uint64_t bytes, const char *what, struct error *error)
{
    uint64_t allowed = memory_limit_of(account);
    return bytes <= allowed ||
           fail(error, STATUS_LIMIT, "%s needs %.1f MiB, and %s is %.1f MiB", what,
                (double)bytes / MIB, memory_limit_name(account), (double)allowed / MIB);
}

bool memory_check(uint64_t bytes, const char *what, struct error *error)
{
    return could_fit(account_of_thread, bytes, what, error);
}

static bool take(enum account account, uint64_t bytes, const char *what, struct error *error)
{
    _Atomic uint64_t *used = account == ACCOUNT_PUBLIC ? &in_public_use : &in_use;
    if (!could_fit(account, bytes, what, error))
        return false;
    while (atomic_fetch_add(used, bytes) + bytes > memory_limit_of(account)) {
        *used -= bytes;
        if (evict_something(account))
            continue;
        error_set(error, STATUS_BUSY, "%s needs %.1f MiB, more than is left of %s", what,
                  (double)bytes / MIB, memory_limit_name(account));
        if (!memory_wait(error))
            return false;
    }
    return true;
}

bool memory_reserve(uint64_t bytes, const char *what, struct error *error)
{
    return take(ACCOUNT_GENERAL, bytes, what, error);
}

void memory_release(uint64_t bytes)
{
    in_use -= bytes;
}

bool memory_reserve_in(enum account account, uint64_t bytes, const char *what, struct error *error)
{
    if (!take(account, bytes, what, error))
        return false;
    if (account == ACCOUNT_GENERAL || memory_reserve(bytes, what, error))
        return true;
    in_public_use -= bytes;
    return false;
}

void memory_release_in(enum account account, uint64_t bytes)
{
    memory_release(bytes);
    if (account == ACCOUNT_PUBLIC)
        in_public_use -= bytes;
}
