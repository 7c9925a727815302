#include "reference/cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/memory.h"
#include "bla/table.h"

#define MOST_ORBITS 256
#define MOST_BYTES (2 * GIB) /* or a quarter of max-memory; the newest orbit stays in any case */

/* Without leaps, its orbit was cancelled, and is only a head start for the next request. */
struct entry {
    struct orbit_spec spec;
    struct orbit orbit;
    bool is_tracing; /* and its orbit is empty until then */
    _Atomic double progress;
    TAILQ_ENTRY(entry) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t settled = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(entries, entry) entries = TAILQ_HEAD_INITIALIZER(entries);
static struct orbit_cache_report report;

static bool same_points(const struct orbit_spec *a, const struct orbit_spec *b)
{
    return a->bits == b->bits && a->varies_start == b->varies_start &&
           a->bailout_squared == b->bailout_squared && a->origin->size == b->origin->size &&
           memcmp(a->origin->data, b->origin->data, a->origin->size) == 0;
}

static bool answers(const struct entry *entry, const struct orbit_spec *spec)
{
    const struct orbit *orbit = &entry->orbit;
    return orbit->tables[ORBIT_BLA] && entry->spec.reach == spec->reach &&
           (orbit->is_whole ? orbit->shape.length <= spec->limit
                            : orbit->shape.length == spec->limit);
}

struct matches {
    struct entry *answer;
    struct entry *longest; /* that can be continued */
    struct entry *tracing; /* with no higher a limit, so that waiting for it is not wasted */
};

static struct matches find(const struct orbit_spec *spec)
{
    struct matches found = { 0 };
    struct entry *entry;
    TAILQ_FOREACH (entry, &entries, link) {
        if (!same_points(&entry->spec, spec))
            continue;
        if (answers(entry, spec))
            return (struct matches){ entry };
        if (entry->is_tracing && entry->spec.limit <= spec->limit)
            found.tracing = entry;
        if (entry->orbit.stepper &&
            (!found.longest || entry->orbit.shape.length > found.longest->orbit.shape.length))
            found.longest = entry;
    }
    return found;
}

static void touch(struct entry *entry)
{
    TAILQ_REMOVE(&entries, entry, link);
    TAILQ_INSERT_HEAD(&entries, entry, link);
}

static void forget(struct entry *entry)
{
    TAILQ_REMOVE(&entries, entry, link);
    report.orbits--;
    report.bytes -= orbit_bytes(&entry->orbit);
    orbit_free(&entry->orbit);
    blob_release(entry->spec.origin);
    free(entry);
}

static bool forget_oldest(const struct entry *spared)
{
    struct entry *entry = TAILQ_LAST(&entries, entries);
    while (entry && (entry->is_tracing || entry == spared))
        entry = TAILQ_PREV(entry, entries, link);
    if (entry)
        forget(entry);
    return entry;
}

static bool evict(void)
{
    pthread_mutex_lock(&lock);
    bool evicted = forget_oldest(NULL);
    pthread_mutex_unlock(&lock);
    return evicted;
}

static struct entry *announce(const struct orbit_spec *spec, struct error *error)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry) {
        error_set(error, STATUS_BUSY, "out of memory");
        return NULL;
    }
    *entry = (struct entry){ *spec, .is_tracing = true };
    blob_retain(spec->origin);
    TAILQ_INSERT_HEAD(&entries, entry, link);
    report.orbits++;
    report.misses++;
    return entry;
}

static void settle(struct entry *entry, const struct orbit *orbit)
{
    pthread_mutex_lock(&lock);
    if (orbit->stepper || orbit->tables[ORBIT_BLA]) {
        entry->orbit = orbit_retain(orbit);
        entry->is_tracing = false;
        report.bytes += orbit_bytes(orbit);
        touch(entry);
        uint64_t most_bytes = MIN(memory_limit() / 4, MOST_BYTES);
        while ((report.bytes > most_bytes || report.orbits > MOST_ORBITS) && forget_oldest(entry))
            continue;
    } else {
        forget(entry);
    }
    pthread_cond_broadcast(&settled);
    pthread_mutex_unlock(&lock);
}

/* Takes over `earlier`, which may be empty. */
static bool trace(struct orbit *orbit, struct entry *entry, struct orbit *earlier,
                  struct task *task, struct error *error)
{
    const struct orbit_spec *spec = &entry->spec;
    *orbit = (struct orbit){ 0 };
    memory_set_evictor(evict);
    bool traced =
        task_host_enter(task, error) &&
        orbit_trace(orbit, spec, earlier->stepper ? earlier : NULL, task, &entry->progress, error);
    orbit_free(earlier);
    if (traced) {
        struct reference_orbit points = orbit_tables(orbit);
        struct iteration iteration = { { FORMULA_QUADRATIC, METHOD_PERTURBATION, NUMBER_F64 },
                                       .bailout_squared = spec->bailout_squared };
        orbit->tables[ORBIT_BLA] =
            bla_build(&points, &iteration, 0, &orbit->shape.gate, task, error);
    }
    bool done = orbit->tables[ORBIT_BLA];
    task_host_leave(task);
    settle(entry, orbit);
    if (!done)
        orbit_free(orbit);
    return done;
}

bool orbit_cache_get(struct orbit *orbit, const struct orbit_spec *spec, struct task *task,
                     struct error *error)
{
    pthread_mutex_lock(&lock);
    struct matches found;
    while ((found = find(spec)).tracing && task_check(task, error)) {
        task_advance(task, found.tracing->progress);
        clock_wait(&settled, &lock, TASK_POLL_SECONDS);
    }
    struct entry *own = NULL;
    struct orbit earlier = { 0 };
    if (found.answer) {
        *orbit = orbit_retain(&found.answer->orbit);
        touch(found.answer);
        report.hits++;
    } else if (!found.tracing && (own = announce(spec, error)) && found.longest) {
        earlier = orbit_retain(&found.longest->orbit);
    }
    pthread_mutex_unlock(&lock);
    return own ? trace(orbit, own, &earlier, task, error) : found.answer != NULL;
}

struct orbit_cache_report orbit_cache_report(void)
{
    pthread_mutex_lock(&lock);
    struct orbit_cache_report copy = report;
    pthread_mutex_unlock(&lock);
    return copy;
}
