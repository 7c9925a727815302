#include "reference/cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/memory.h"
#include "reference/context.h"
#include "typed/typed.h"

/* For each account. Those of the newest view stay, whatever their size. */
#define MOST_ORBITS 256
#define MOST_BYTES (2 * GIB) /* or a quarter of what the account may hold */

/* An entry with no orbit was cancelled, and keeps its builder so that the next request can carry
 * on. A builder passes to whichever entry extends it. */
struct entry {
    struct orbit_spec spec; /* which points to these copies */
    struct formula_program formula;
    struct point z, c;
    struct blob *counted; /* this struct, and the copies */
    enum account account;

    const struct task *task; /* that is building it */
    bool is_building;        /* and it has neither of the next two until then */
    struct orbit orbit;
    struct orbit_builder *builder;
    struct orbit_progress progress;
    uint64_t bytes;
    double last_used;
    TAILQ_ENTRY(entry) link;
};

struct orbit_cache {
    pthread_mutex_t lock;
    pthread_cond_t settled;
    TAILQ_HEAD(entries, entry) entries;
    uint64_t hits, misses;
    struct usage {
        uint64_t orbits, bytes;
    } usage[ACCOUNTS];
};

static bool same_point(const struct point *a, const struct point *b)
{
    return a && b ? mpfr_equal_p(a->re, b->re) && mpfr_equal_p(a->im, b->im) : a == b;
}

static bool same_formula(const struct orbit_spec *a, const struct orbit_spec *b)
{
    return memcmp(a->start.formula, b->start.formula, sizeof *a->start.formula) == 0 &&
           typed_formulas_agree(a->typed, b->typed);
}

static bool same_points(const struct orbit_spec *a, const struct orbit_spec *b)
{
    return a->start.bits == b->start.bits && a->start.spare_bits == b->start.spare_bits &&
           a->start.phase == b->start.phase &&
           a->iteration.bailout_squared == b->iteration.bailout_squared &&
           same_point(a->start.c, b->start.c) && same_point(a->start.z, b->start.z) &&
           same_formula(a, b);
}

static bool answers(const struct entry *entry, const struct orbit_spec *spec)
{
    const struct orbit *orbit = &entry->orbit;
    const struct orbit_spec *own = &entry->spec;
    uint64_t limit = spec->iteration.limit;
    return orbit->tables[ORBIT_BLA] && own->reach == spec->reach &&
           own->bla_bits == spec->bla_bits &&
           own->iteration.variant.formula == spec->iteration.variant.formula &&
           own->iteration.variant.number == spec->iteration.variant.number &&
           (own->may_jump == spec->may_jump || orbit->least_limit <= ORBIT_FIRST_FORECAST) &&
           (orbit->is_whole ? orbit->least_limit <= limit : orbit->least_limit == limit);
}

struct matches {
    struct entry *answer;
    struct entry *longest;  /* that can be extended */
    struct entry *building; /* with no higher a limit, so that waiting for it is not wasted */
};

/* Only finished orbits are shared between accounts. Otherwise a request would wait at the pace of
 * public work, or grow an orbit in memory that is not its own. */
static struct matches find(struct orbit_cache *cache, const struct orbit_spec *spec)
{
    struct matches found = { 0 };
    struct entry *entry;
    TAILQ_FOREACH (entry, &cache->entries, link) {
        if (!same_points(&entry->spec, spec))
            continue;
        if (answers(entry, spec))
            return (struct matches){ entry };
        if (entry->account != memory_account())
            continue;
        /* A builder that waits for memory may be waiting for the very task that would follow it. */
        if (entry->is_building && !entry->task->waits_for_memory &&
            entry->spec.iteration.limit <= spec->iteration.limit)
            found.building = entry;
        if (orbit_builder_length(entry->builder) >
            orbit_builder_length(found.longest ? found.longest->builder : NULL))
            found.longest = entry;
    }
    return found;
}

static void touch(struct orbit_cache *cache, struct entry *entry)
{
    entry->last_used = clock_now();
    TAILQ_REMOVE(&cache->entries, entry, link);
    TAILQ_INSERT_HEAD(&cache->entries, entry, link);
}

static void forget(struct orbit_cache *cache, struct entry *entry)
{
    TAILQ_REMOVE(&cache->entries, entry, link);
    cache->usage[entry->account].orbits--;
    cache->usage[entry->account].bytes -= entry->bytes;
    orbit_free(&entry->orbit);
    orbit_builder_free(entry->builder);
    mpfr_clears(entry->z.re, entry->z.im, entry->c.re, entry->c.im, NULL);
    blob_release(entry->counted);
    blob_release(entry->spec.typed);
    free(entry);
}

/* Forgetting an orbit that is in use would free nothing. */
static bool can_go(const struct entry *entry, enum account account)
{
    const struct blob *table = entry->orbit.tables[ORBIT_BLA];
    return entry->account == account && !entry->is_building && !(table && blob_is_shared(table));
}

/* A view needs an orbit for each phase of a hybrid, and one more for a Julia set's anchor. One task
 * may need each of them under several limits, for its probe, and in both types of number. */
static bool belongs_with(const struct entry *entry, const struct entry *newest, double task_started)
{
    const struct orbit_spec *a = &entry->spec, *b = &newest->spec;
    if (a->start.phase == b->start.phase && !a->start.z == !b->start.z)
        return entry->last_used >= task_started && same_points(a, b);
    return same_point(a->start.c, b->start.c) && same_formula(a, b);
}

static void trim(struct orbit_cache *cache, const struct entry *newest, double task_started)
{
    const struct usage *usage = &cache->usage[newest->account];
    uint64_t most_bytes = MIN(memory_limit_of(newest->account) / 4, MOST_BYTES);
    for (struct entry *entry = TAILQ_LAST(&cache->entries, entries), *newer;
         entry != newest && (usage->bytes > most_bytes || usage->orbits > MOST_ORBITS);
         entry = newer) {
        newer = TAILQ_PREV(entry, entries, link);
        if (can_go(entry, newest->account) && !belongs_with(entry, newest, task_started))
            forget(cache, entry);
    }
}

static bool evict_from(struct orbit_cache *cache, enum account account)
{
    pthread_mutex_lock(&cache->lock);
    struct entry *entry = TAILQ_LAST(&cache->entries, entries);
    while (entry && !can_go(entry, account))
        entry = TAILQ_PREV(entry, entries, link);
    bool evicted = entry;
    if (evicted)
        forget(cache, entry);
    pthread_mutex_unlock(&cache->lock);
    return evicted;
}

static bool evict_general(void *cache)
{
    return evict_from(cache, ACCOUNT_GENERAL);
}

static bool evict_public(void *cache)
{
    return evict_from(cache, ACCOUNT_PUBLIC);
}

static struct entry *announce(struct orbit_cache *cache, const struct orbit_spec *spec,
                              const struct task *task, struct error *error)
{
    struct entry *entry = allocate(sizeof *entry, error);
    if (!entry)
        return NULL;
    *entry = (struct entry){ *spec, *spec->start.formula, .account = memory_account(), .task = task,
                             .is_building = true };
    blob_retain(spec->typed);
    struct iterator_start *start = &entry->spec.start;
    mpfr_inits2(mpfr_get_prec(start->c->re), entry->z.re, entry->z.im, entry->c.re, entry->c.im,
                NULL);
    point_set(&entry->c, start->c);
    if (start->z)
        point_set(&entry->z, start->z);
    start->formula = &entry->formula;
    start->c = &entry->c;
    start->z = start->z ? &entry->z : NULL;
    TAILQ_INSERT_HEAD(&cache->entries, entry, link);
    cache->usage[entry->account].orbits++;
    cache->misses++;
    return entry;
}

/* Not under the lock, since making room takes that. */
static bool count_entry(struct entry *entry, struct error *error)
{
    size_t bytes = sizeof *entry + 2 * point_bytes(mpfr_get_prec(entry->c.re));
    return (entry->counted = blob_count(bytes, "the reference orbit", error));
}

static struct orbit_builder *take_builder(struct orbit_cache *cache, struct entry *entry)
{
    struct orbit_builder *builder = entry->builder;
    entry->builder = NULL;
    if (!entry->orbit.tables[ORBIT_BLA])
        forget(cache, entry);
    return builder;
}

static uint64_t typed_bytes(const struct orbit *orbit)
{
    uint64_t bytes = 0;
    for (int table = 0; table < ORBIT_TABLES; table++)
        bytes += orbit->tables[table]->size;
    return bytes;
}

static bool build_typed(struct orbit *orbit, const struct orbit_spec *spec, struct task *task,
                        struct error *error)
{
    const struct point *c = spec->start.c, *at = spec->start.z ? spec->start.z : c;
    struct typed_place place = { typed_formula_of(spec->typed),
                                 at->re,
                                 at->im,
                                 spec->start.z ? c->re : NULL,
                                 c->im,
                                 spec->start.bits,
                                 spec->iteration.bailout_squared,
                                 spec->iteration.limit };
    struct typed_orbits made;
    if (!typed_orbits_build(&made, &place, task, error))
        return false;
    *orbit = (struct orbit){ .least_limit = made.longest, .is_whole = made.is_whole };
    memcpy(orbit->tables, made.tables, sizeof made.tables);
    return true;
}

/* Takes over the builder. */
static void settle(struct orbit_cache *cache, struct entry *entry, const struct orbit *orbit,
                   struct orbit_builder *builder, const struct task *task)
{
    pthread_mutex_lock(&cache->lock);
    entry->orbit = orbit_retain(orbit);
    entry->builder = builder;
    entry->is_building = false;
    if (builder || orbit->tables[ORBIT_BLA]) {
        entry->bytes = (builder ? orbit_bytes(orbit, entry->spec.iteration.variant.number, builder)
                                : typed_bytes(orbit)) +
                       (entry->counted ? entry->counted->size : 0);
        cache->usage[entry->account].bytes += entry->bytes;
        touch(cache, entry);
        trim(cache, entry, task->started);
    } else {
        forget(cache, entry);
    }
    pthread_cond_broadcast(&cache->settled);
    pthread_mutex_unlock(&cache->lock);
}

/* Leaves in *builder, which may start as NULL, what is worth keeping. */
static bool build(struct orbit *orbit, struct orbit_builder **builder,
                  const struct orbit_spec *spec, struct orbit_progress *progress, struct task *task,
                  struct error *error)
{
    bool built = task_host_enter(task, error) &&
                 (spec->typed ? build_typed(orbit, spec, task, error)
                              : (*builder || (*builder = orbit_builder_new(spec, error))) &&
                                    orbit_build(orbit, *builder, spec, progress, task, error));
    task_host_leave(task);
    if (!built && (error->status != STATUS_CANCELLED || !orbit_builder_length(*builder))) {
        orbit_builder_free(*builder);
        *builder = NULL;
    }
    return built;
}

bool orbit_cache_get(struct orbit *orbit, const struct orbit_spec *spec, struct task *task,
                     struct error *error)
{
    struct orbit_cache *cache = orbit_context.cache;
    struct orbit_builder *builder = NULL;
    *orbit = (struct orbit){ 0 };
    if (!cache) {
        bool built = build(orbit, &builder, spec, &(struct orbit_progress){ 0 }, task, error);
        orbit_builder_free(builder);
        return built;
    }

    pthread_mutex_lock(&cache->lock);
    struct matches found;
    while ((found = find(cache, spec)).building && task_check(task, error) &&
           orbit_report(task, &found.building->progress, error))
        clock_wait(&cache->settled, &cache->lock, TASK_POLL_SECONDS);
    struct entry *own = NULL;
    if (found.answer) {
        *orbit = orbit_retain(&found.answer->orbit);
        touch(cache, found.answer);
        cache->hits++;
    } else if (!found.building && (own = announce(cache, spec, task, error)) && found.longest) {
        builder = take_builder(cache, found.longest);
    }
    pthread_mutex_unlock(&cache->lock);
    if (!own)
        return found.answer != NULL;
    bool built =
        count_entry(own, error) && build(orbit, &builder, spec, &own->progress, task, error);
    settle(cache, own, orbit, builder, task);
    return built;
}

struct orbit_cache_report orbit_cache_report(struct orbit_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    struct orbit_cache_report report = { cache->hits, cache->misses };
    for (int account = 0; account < ACCOUNTS; account++) {
        report.orbits += cache->usage[account].orbits;
        report.bytes += cache->usage[account].bytes;
    }
    pthread_mutex_unlock(&cache->lock);
    return report;
}

struct orbit_cache *orbit_cache_start(struct error *error)
{
    struct orbit_cache *cache = allocate(sizeof *cache, error);
    if (!cache)
        return NULL;
    *cache = (struct orbit_cache){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
    TAILQ_INIT(&cache->entries);
    memory_set_evictor(CACHE_OF_ORBITS, evict_general, cache);
    memory_set_evictor(CACHE_OF_PUBLIC_ORBITS, evict_public, cache);
    return cache;
}

void orbit_cache_stop(struct orbit_cache *cache)
{
    memory_set_evictor(CACHE_OF_ORBITS, NULL, NULL);
    memory_set_evictor(CACHE_OF_PUBLIC_ORBITS, NULL, NULL);
    for (struct entry *entry = TAILQ_FIRST(&cache->entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        forget(cache, entry);
    }
    free(cache);
}
