#include "base/memory.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/cgroup.h"

static _Atomic uint64_t limit, in_use;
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

static bool evict_something(void)
{
    for (const struct evictor *each = evictors; each < evictors + CACHE_KINDS; each++)
        if (each->evict && each->evict(each->cache))
            return true;
    return false;
}

bool memory_reserve(uint64_t bytes, const char *what, struct error *error)
{
    uint64_t allowed = memory_limit();
    if (bytes > allowed)
        return fail(error, STATUS_LIMIT, "%s needs %.1f MiB, and max-memory is %.1f MiB", what,
                    (double)bytes / MIB, (double)allowed / MIB);
    while (atomic_fetch_add(&in_use, bytes) + bytes > allowed) {
        in_use -= bytes;
        if (!evict_something())
            return fail(error, STATUS_BUSY, "%s needs %.1f MiB, more than is left of max-memory",
                        what, (double)bytes / MIB);
    }
    return true;
}

void memory_release(uint64_t bytes)
{
    in_use -= bytes;
}
