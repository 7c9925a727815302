/* Rounding Z by δ is like moving the anchor by δ / derivative. So the steeper the orbit has become,
 * the fewer bits its next step needs. */
#include "reference/orbit.h"

#include "base/memory.h"
#include "reference/pile.h"

/* A point and its share of the leaps. */
#define BYTES_A_POINT 26

/* About a millisecond of work is this many steps times bits. */
#define BIT_STEPS_A_TURN (1 << 21)

/* Finds where an orbit that is drawn into a cycle can end. That must be the cycle's point nearest
 * to 0, since only there do plain doubles resolve a deep minibrot. */
struct cycle_watch {
    struct floatexp stretch; /* the product of 2Z since Z was closest to 0 */
    int32_t closest, nearest;
    uint64_t attracted_at; /* or 0; the period is no longer than this */
};

struct tracer {
    const struct orbit_spec *spec;
    struct orbit *orbit;
    struct reference_orbit earlier;
    struct stepper *stepper;
    struct pile points, extended_points;
    struct floatexp z, derivative;
    struct cycle_watch watch;
    struct crew crew;
};

/* Without an attracting cycle, the stretch falls no faster than index⁻², as it does while the orbit
 * squeezes past a parabolic point. 2^24 is the margin. */
static bool is_attracted(struct floatexp stretch, uint64_t index)
{
    return stretch.exponent < -24 && stretch.exponent < -24 - 2 * ilogb((double)index);
}

static bool closes_cycle(struct cycle_watch *watch, struct floatexp z, uint64_t index)
{
    if (watch->attracted_at && index > 2 * watch->attracted_at)
        return z.exponent <= watch->nearest + 1 || index > 4 * watch->attracted_at;
    if (watch->attracted_at) {
        watch->nearest = MIN(watch->nearest, z.exponent);
    } else if (z.exponent < watch->closest) {
        watch->closest = z.exponent;
        watch->stretch = floatexp_of(1, 0, 0);
    } else {
        watch->stretch = floatexp_normal(floatexp_multiply(watch->stretch, floatexp_twice(z)));
        watch->attracted_at = is_attracted(watch->stretch, index) ? index : 0;
    }
    return false;
}

static bool has_room(uint64_t points, struct error *error)
{
    uint64_t most = MIN(memory_limit() / 2 / BYTES_A_POINT, UINT32_MAX / 2);
    return points <= most ||
           fail(error, STATUS_LIMIT,
                "the reference orbit is longer than the %llu points that fit in half of max-memory "
                "(%.1f MiB); lower iterations, or raise max-memory",
                (unsigned long long)most, (double)memory_limit() / MIB);
}

static bool add_extended_point(struct tracer *tracer, struct floatexp value, struct error *error)
{
    struct extended_point *extended = pile_add(&tracer->extended_points, sizeof *extended, error);
    if (extended)
        *extended = (struct extended_point){ value, (uint32_t)tracer->points.count - 1 };
    return extended;
}

static bool is_replaying(const struct tracer *tracer, uint64_t index)
{
    return tracer->earlier.points && index <= tracer->earlier.shape.length;
}

/* Keeps tracer->z, as the kernels will read it back. */
static bool add_point(struct tracer *tracer, struct error *error)
{
    uint32_t index = (uint32_t)tracer->points.count;
    struct orbit_point *point = pile_add(&tracer->points, sizeof *point, error);
    if (!point)
        return false;
    struct floatexp plain = floatexp_at(tracer->z, 0);
    *point = (struct orbit_point){ plain.x, plain.y };
    double norm = floatexp_norm(plain), bailout_squared = tracer->spec->bailout_squared;
    uint32_t *calm = &tracer->orbit->shape.calm;
    *calm += *calm == index && 4 * norm < bailout_squared;
    if (tracer->z.exponent < TINY_EXPONENT)
        return add_extended_point(tracer, tracer->z, error);
    tracer->z = floatexp_normal(plain);
    if (fabs(norm - bailout_squared) > ORBIT_BRINK * bailout_squared)
        return true;
    return add_extended_point(tracer,
                              is_replaying(tracer, index)
                                  ? *orbit_extended_point(&tracer->earlier, index)
                                  : stepper_norm_minus(tracer->stepper, bailout_squared),
                              error);
}

static bool step(struct tracer *tracer, struct error *error)
{
    const struct orbit_spec *spec = tracer->spec;
    uint32_t index = (uint32_t)tracer->points.count;
    tracer->derivative =
        floatexp_multiply_add(floatexp_twice(tracer->z), tracer->derivative,
                              spec->varies_start ? floatexp_zero() : floatexp_of(1, 0, 0));
    if (is_replaying(tracer, index)) {
        tracer->z = orbit_point_at(&tracer->earlier, index);
    } else {
        stepper_advance(tracer->stepper, (long)spec->bits - tracer->derivative.exponent,
                        &tracer->crew);
        tracer->z = stepper_point(tracer->stepper);
    }
    if (!add_point(tracer, error))
        return false;

    /* Twice the bailout, so that what reaches the end beside Z has escaped with it. */
    tracer->orbit->is_whole =
        floatexp_norm(floatexp_at(tracer->z, 0)) > 4 * spec->bailout_squared ||
        tracer->z.exponent < tracer->derivative.exponent + spec->reach ||
        closes_cycle(&tracer->watch, tracer->z, index);
    return true;
}

static bool step_to_end(struct tracer *tracer, struct task *task, _Atomic double *progress,
                        struct error *error)
{
    const struct orbit_spec *spec = tracer->spec;
    const bool *is_whole = &tracer->orbit->is_whole;
    while (!*is_whole && tracer->points.count <= spec->limit) {
        uint64_t last = MIN(tracer->points.count + BIT_STEPS_A_TURN / spec->bits, spec->limit);
        if (!task_host_turn(task, error))
            return false;
        while (!*is_whole && tracer->points.count <= last)
            if (!step(tracer, error))
                return false;
        if (!has_room(tracer->points.count, error))
            return false;
        double steepness = (double)tracer->derivative.exponent / MAX(-spec->reach, 1);
        *progress = MAX(*progress, MAX(steepness, (double)last / (double)spec->limit));
        task_advance(task, *progress);
    }
    return true;
}

static bool trim(struct tracer *tracer, struct error *error)
{
    return pile_trim(&tracer->points, sizeof(struct orbit_point), error) &&
           pile_trim(&tracer->extended_points, sizeof(struct extended_point), error);
}

bool orbit_trace(struct orbit *orbit, const struct orbit_spec *spec, const struct orbit *earlier,
                 struct task *task, _Atomic double *progress, struct error *error)
{
    const struct blob *from = earlier ? earlier->stepper : spec->origin;
    *orbit = (struct orbit){ .stepper = blob_copy(from->data, from->size, error) };
    if (!orbit->stepper)
        return false;
    struct floatexp start = stepper_point(spec->origin->data);
    struct tracer tracer = {
        spec,
        orbit,
        earlier ? orbit_tables(earlier) : (struct reference_orbit){ 0 },
        orbit->stepper->data,
        .z = start,
        .derivative = spec->varies_start ? floatexp_of(1, 0, 0) : floatexp_zero(),
        .watch = { floatexp_of(1, 0, 0), start.exponent, FLOATEXP_RANGE },
    };
    bool started = pile_start(&tracer.points, error) &&
                   pile_start(&tracer.extended_points, error) && add_point(&tracer, error);
    bool done = started && step_to_end(&tracer, task, progress, error) && trim(&tracer, error);
    crew_dismiss(&tracer.crew);

    orbit->tables[ORBIT_POINTS] = tracer.points.blob;
    orbit->tables[ORBIT_EXTENDED] = tracer.extended_points.blob;
    orbit->shape.length = (uint32_t)tracer.points.count - 1;
    orbit->shape.calm = MIN(orbit->shape.calm, orbit->shape.length);
    orbit->shape.extended_points = (uint32_t)tracer.extended_points.count;
    bool in_step = done || (started && error->status == STATUS_CANCELLED);
    if (!in_step || is_replaying(&tracer, tracer.points.count)) {
        blob_release(orbit->stepper);
        orbit->stepper = NULL;
    }
    return done;
}

struct reference_orbit orbit_tables(const struct orbit *orbit)
{
    return (struct reference_orbit){ orbit->tables[ORBIT_POINTS]->data,
                                     orbit->tables[ORBIT_EXTENDED]->data, orbit->shape };
}

uint64_t orbit_bytes(const struct orbit *orbit)
{
    uint64_t bytes = orbit->stepper ? orbit->stepper->size : 0;
    for (int table = 0; table < ORBIT_TABLES; table++)
        bytes += orbit->tables[table] ? orbit->tables[table]->size : 0;
    return bytes;
}

struct orbit orbit_retain(const struct orbit *orbit)
{
    for (int table = 0; table < ORBIT_TABLES; table++)
        blob_retain(orbit->tables[table]);
    blob_retain(orbit->stepper);
    return *orbit;
}

void orbit_free(struct orbit *orbit)
{
    for (int table = 0; table < ORBIT_TABLES; table++)
        blob_release(orbit->tables[table]);
    blob_release(orbit->stepper);
    *orbit = (struct orbit){ 0 };
}
