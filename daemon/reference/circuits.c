#include "reference/circuits.h"

#include <string.h>

#include "base/chunked.h"

#define PURPOSE "the reference orbit"

#define LEAST_PERIOD 16
#define NEARER 0.8 /* the share of |Z|² that makes a new record */
#define FEWEST_TERMS 4

/* A step in mpz takes about three on an orbit engine, and has a larger share of the BLA table. With
 * many bits, the engines are further ahead. An orbit that is still short may end before jumps have
 * made up for starting again. */
#define LEAST_SAVING(bits, length) ((bits) >= 1024 ? 48 : (length) < SHORT_ORBIT ? 12 : 8)
#define SHORT_ORBIT 2000000

/* A forecast trusts only circuits that its points could hold this many times. */
#define FORECAST_CIRCUITS 32

bool circuits_init(struct circuits *circuits, long bits, struct error *error)
{
    struct floatexp one = floatexp_of(1, 0, 0);
    struct blob *memory = chunked_new(CIRCUIT_MOST * sizeof(struct candidate), PURPOSE, error);
    *circuits = (struct circuits){ memory ? memory->data : NULL, 0, bits, 0, memory, one, one };
    return memory;
}

void circuits_free(struct circuits *circuits)
{
    for (uint32_t i = 0; i < circuits->count; i++)
        series_free(&circuits->candidates[i].series);
    blob_release(circuits->memory);
}

void circuits_archive(struct circuits *circuits, struct archive *archive)
{
    uint32_t count = circuits->count;
    archive_value(archive, count);
    archive_value(archive, circuits->work);
    archive_value(archive, circuits->nearest);
    archive_value(archive, circuits->gain);
    archive_value(archive, circuits->radius);
    archive_items(archive, circuits->memory, sizeof(struct candidate), count, count);
    if (archive->failed)
        return;
    circuits->count = count; /* new ones are all zero */
    for (uint32_t i = 0; i < count; i++) {
        archive_bytes(archive, &circuits->candidates[i], offsetof(struct candidate, series));
        series_archive(&circuits->candidates[i].series, archive);
    }
}

bool circuits_arrive(struct circuits *circuits, struct floatexp z, uint32_t index, uint64_t count,
                     struct error *error)
{
    struct floatexp nearest = circuits->nearest;
    if (z.exponent > nearest.exponent ||
        floatexp_norm(floatexp_at(z, nearest.exponent)) >= NEARER * floatexp_norm(nearest))
        return true;
    circuits->nearest = z;
    if (count < LEAST_PERIOD || circuits->count == CIRCUIT_MOST)
        return true;
    if (!chunked_grow(circuits->memory, (circuits->count + 1) * sizeof(struct candidate), PURPOSE,
                      error))
        return false;
    circuits->candidates[circuits->count++] =
        (struct candidate){ count, index, circuits->radius, circuits->work };
    return true;
}

static void bound_radius(struct circuits *circuits, int64_t radius)
{
    radius -= floatexp_log2(circuits->gain);
    circuits->radius = (int32_t)MAX(MIN(circuits->radius, radius), -FLOATEXP_RANGE);
}

void circuits_leave(struct circuits *circuits, struct floatexp z, const struct candidate *jumped,
                    struct floatexp by_w)
{
    bound_radius(circuits, floatexp_log2(z));
    circuits->gain = floatexp_normal(floatexp_multiply(circuits->gain, floatexp_twice(z)));
    if (jumped) {
        bound_radius(circuits, jumped->radius);
        circuits->gain = floatexp_normal(floatexp_multiply(circuits->gain, by_w));
    }
}

uint32_t circuits_within(const struct circuits *circuits, int64_t size)
{
    uint32_t count = 0;
    while (count < circuits->count &&
           size <= circuits->candidates[count].radius - CIRCUIT_LEAST_DEPTH)
        count++;
    return count;
}

int circuits_terms(const struct circuits *circuits, const struct candidate *candidate,
                   int64_t reach)
{
    int64_t terms = MAX(circuits->bits + reach, 0) / (candidate->radius - reach) + 3;
    return (int)MIN(terms, SERIES_MOST_TERMS + 1);
}

/* Counts one more use at each depth whose series could jump from this size. Returns the reach of a
 * series that has now earned its cost, or 0. Each depth is about √2 times the last. */
static int32_t earn(const struct circuits *circuits, struct candidate *candidate, int64_t size)
{
    int32_t depth = CIRCUIT_LEAST_DEPTH;
    for (int i = 0; i < CIRCUIT_DEPTHS; i++, depth += depth * 3 / 7) {
        int32_t reach = candidate->radius - depth;
        if (reach < size || reach <= -circuits->bits)
            break;
        int terms = circuits_terms(circuits, candidate, reach);
        if (terms <= SERIES_MOST_TERMS && 2 * jump_work(terms) < candidate->work &&
            ++candidate->uses[i] > terms * terms / 4) {
            memset(candidate->uses, 0, sizeof candidate->uses);
            return reach;
        }
        if (terms <= FEWEST_TERMS)
            break;
    }
    return 0;
}

struct order circuits_earn(struct circuits *circuits, int64_t size, uint64_t count, uint64_t period)
{
    uint32_t within = circuits_within(circuits, size);
    for (struct candidate *each = circuits->candidates; within--; each++) {
        if (each->period < 2 * period || count < each->busy_until)
            continue;
        each->busy_until = count + each->period;
        int32_t reach = earn(circuits, each, size);
        if (reach)
            return (struct order){ each, reach };
    }
    return (struct order){ 0 };
}

void circuits_narrow(struct circuits *circuits, struct candidate *candidate, int32_t radius)
{
    for (; candidate < circuits->candidates + circuits->count; candidate++)
        candidate->radius = MIN(candidate->radius, radius);
    circuits->radius = MIN(circuits->radius, radius);
}

/* ---- The forecast ---- */

/* The work of the longest jump from Z that pays, or of a step. It moves the index on. */
static double take_longest(const struct circuits *circuits, struct floatexp z, uint32_t *index,
                           uint32_t length)
{
    int64_t size = size_of_square(z);
    for (uint32_t i = circuits_within(circuits, size); i--;) {
        const struct candidate *candidate = &circuits->candidates[i];
        int terms = circuits_terms(circuits, candidate, size);
        if (terms <= SERIES_MOST_TERMS && 2 * jump_work(terms) < (double)candidate->period &&
            candidate->period * terms * terms <= length) {
            *index += candidate->period;
            return jump_work(terms);
        }
    }
    ++*index;
    return 1;
}

/* It finds circuits at the orbit's start, and tries them on its second half. */
bool circuits_forecast(bool *pays, const struct reference_orbit *orbit, long bits,
                       struct error *error)
{
    uint32_t length = orbit->shape.length;
    struct circuits circuits;
    bool going = circuits_init(&circuits, bits, error);
    for (uint32_t index = 1; going && index <= length / FORECAST_CIRCUITS; index++) {
        struct floatexp z = orbit_point_at(orbit, index);
        going = circuits_arrive(&circuits, z, index, index, error);
        circuits_leave(&circuits, z, NULL, floatexp_zero());
    }
    double work = 0, most = 0.5 * length / LEAST_SAVING(bits, length);
    for (uint32_t index = length / 2; going && index < length && work < most;)
        work += take_longest(&circuits, orbit_point_at(orbit, index), &index, length);
    *pays = work < most;
    circuits_free(&circuits);
    return going;
}
