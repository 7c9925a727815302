/* Precision is shed as the orbit grows steeper. A step magnifies an error by |f′(Z)|, so rounding
 * to b bits has by step n caused an error of about 2⁻ᵇ·G_n, where
 *
 *     G_{n+1} = max(1, |f′(Z_n)|·G_n).
 *
 * Another error of that size costs nothing, so step n needs only b − log₂ G_n bits. That holds when
 * every step is conformal, or the mirror image of that, for then errors grow alike in all
 * directions. Other formulas keep all their bits.
 *
 * Engines differ in their last bits. So they work to GUARD_BITS more than b, and each part of a
 * point is rounded to a multiple of 2⁻ᵇ·G_n where that is coarser than a double. Even such a part
 * then differs between engines with a chance of only about √n·2^-GUARD_BITS. */
#include "reference/iterator.h"

#include <float.h>
#include <stdlib.h>

#include "base/log.h"
#include "reference/context.h"

#define GUARD_BITS 48
#define LEAST_BITS 64 /* that shedding leaves, beside the guard */

/* Sharing a step costs about this much, in cache lines that pass between cores. */
#define HANDOVER_SECONDS(bits) (1.5e-6 + 0.5e-9 * (double)(bits))

/* Waking helpers takes some 0.1 ms, so they are kept for longer than an engine's batch. */
#define HELPED_SECONDS 4e-3

/* Another engine must be this much quicker to be worth the change. */
#define SWITCH_SHARE 0.8

const struct orbit_engine *const orbit_engines[] = {
    &gmp_engine,
#ifdef __x86_64__
    &avx2_engine, &ifma_engine,
#endif
    &fft_engine,  NULL,
};

static bool is_short(const struct point *point)
{
    return mpfr_min_prec(point->re) <= GMP_NUMB_BITS && mpfr_min_prec(point->im) <= GMP_NUMB_BITS;
}

/* ---- The gain G ---- */

/* log₂ G, as far as it is used. */
static long shed_bits(const struct iterator *it)
{
    long most = it->traits.is_conformal ? MAX(it->orbit.bits - GUARD_BITS - LEAST_BITS, 0) : 0;
    return MIN((it->gain_exponent + ilogb(it->gain)) / 2, most);
}

static double round_part(double part, int32_t *exponent, long grid)
{
    if (part == 0 || ilogb(part) + *exponent - grid >= DBL_MANT_DIG)
        return part;
    return engine_scale(nearbyint(scalbln(part, *exponent - grid)) + 0.0, grid, exponent);
}

static void round_to_grid(const struct iterator *it, struct orbit_value *value)
{
    long grid = shed_bits(it) - (it->orbit.bits - GUARD_BITS);
    value->x = round_part(value->x, &value->x_exponent, grid);
    value->y = round_part(value->y, &value->y_exponent, grid);
}

/* Moves G on past a point of any size, and leaves `gain` in [1, 2). */
static void grow_gain(struct iterator *it, const struct orbit_value *point)
{
    struct floatexp z = orbit_value_floatexp(point);
    uint32_t degree = formula_degree(&it->formula, it->phase);
    int exponent;
    double gain = 2 * frexp(it->gain * step_gain(degree, z.x * z.x + z.y * z.y), &exponent);
    it->gain_exponent =
        gain == 0 ? 0 : it->gain_exponent + exponent - 1 + 2L * (degree - 1) * z.exponent;
    it->gain = it->gain_exponent < 0 ? 1 : MAX(gain, 1);
    it->gain_exponent = MAX(it->gain_exponent, 0);
}

/* The same for as many points as are far from 0 and from the grid, while `gain` stays in range. */
static size_t pass_plain_points(struct iterator *it, const struct orbit_value *points, size_t count)
{
    long coarsest =
        MIN(it->gain_exponent / 2 + 33, shed_bits(it) + 65) - (it->orbit.bits - GUARD_BITS);
    double least_part = power_of_two((int32_t)MAX(coarsest + DBL_MANT_DIG, -1000));
    double least_gain = power_of_two((int32_t)-MIN(it->gain_exponent, 2000)), gain = it->gain;
    uint32_t phase = it->phase;
    size_t passed = 0;
    for (; passed < count; passed++) {
        const struct orbit_value *point = &points[passed];
        uint32_t next = formula_next_phase(&it->formula, phase);
        double grown = gain * step_gain(formula_degree(&it->formula, next),
                                        point->x * point->x + point->y * point->y);
        grown = MAX(grown, least_gain);
        if (point->x_exponent | point->y_exponent || !(grown > 0x1p-64 && grown < 0x1p64) ||
            fabs(point->x) < least_part || (fabs(point->y) < least_part && point->y != 0))
            break;
        gain = grown;
        phase = next;
    }
    it->gain = gain;
    it->phase = phase;
    return passed;
}

/* Rounds the points and folds of some steps to the grid, and moves on past them. */
static void pass_points(struct iterator *it, struct orbit_value *points, size_t count)
{
    if (count)
        it->norm = orbit_value_norm(&points[count - 1]);
    it->steps += count;
    for (size_t i = 0; i < count; i++) {
        if (!it->folds && (i += pass_plain_points(it, points + i, count - i)) == count)
            break;
        for (uint32_t fold = 0; it->folds && fold < it->traits.inner_folds[it->phase]; fold++)
            round_to_grid(it, it->folds++);
        round_to_grid(it, &points[i]);
        it->phase = formula_next_phase(&it->formula, it->phase);
        grow_gain(it, &points[i]);
    }
}

/* A batch carries `spare` extra bits. It ends when log₂ G falls by `spare`, which uses them up, or
 * rises by 3·`spare`, so that fewer would do. */
static struct engine_batch next_batch(const struct iterator *it)
{
    long shed = shed_bits(it);
    int32_t spare = (int32_t)MIN(16 + (it->orbit.bits - shed) / 256, 128);
    return (struct engine_batch){
        .bits = it->orbit.bits - MAX(shed - spare, 0),
        .phase = it->phase,
        .folds = it->folds,
        .stop_norm = it->stop_norm,
        .least_gain = shed > spare ? power_of_two(-2 * spare) : 0,
        .most_gain = power_of_two(6 * spare),
    };
}

/* ---- Steps that are too large for an engine ---- */

struct large_step {
    struct point z, stored;
    mpfr_t spare;
    struct orbit_value *folds; /* or NULL */
};

static void multiply_by(struct large_step *step, const struct point *by)
{
    struct point *z = &step->z;
    mpfr_fmms(step->spare, z->re, by->re, z->im, by->im, MPFR_RNDN);
    mpfr_fmma(z->im, z->re, by->im, z->im, by->re, MPFR_RNDN);
    mpfr_swap(z->re, step->spare);
}

static void square(void *step)
{
    multiply_by(step, &((struct large_step *)step)->z);
}

static void multiply(void *step)
{
    multiply_by(step, &((struct large_step *)step)->stored);
}

static void store(void *context)
{
    struct large_step *step = context;
    point_set(&step->stored, &step->z);
}

static void negate(void *context, size_t axis, bool only_if_negative)
{
    struct large_step *step = context;
    mpfr_ptr part = axis == 0 ? step->z.re : step->z.im;
    if (!only_if_negative || mpfr_signbit(part))
        mpfr_neg(part, part, MPFR_RNDN);
}

static void note_fold(void *context)
{
    struct large_step *step = context;
    if (step->folds)
        *step->folds++ = orbit_value_of(&step->z);
}

static void step_in_mpfr(struct iterator *it, struct orbit_value *point)
{
    static const struct step_arithmetic in_mpfr = { negate, store, square, multiply, note_fold };
    const struct point *from = iterator_settle(it);
    struct large_step step = { .folds = it->folds };
    mpfr_inits2(next_batch(it).bits + 4L * ITERATOR_MAX_EXPONENT, step.z.re, step.z.im,
                step.stored.re, step.stored.im, step.spare, NULL);
    point_set(&step.z, from);
    step_in_place(formula_step_of(&it->formula, it->phase), &in_mpfr, &step);
    mpfr_add(it->z.re, step.z.re, it->c.re, MPFR_RNDN);
    mpfr_add(it->z.im, step.z.im, it->c.im, MPFR_RNDN);
    mpfr_clears(step.z.re, step.z.im, step.stored.re, step.stored.im, step.spare, NULL);
    *point = orbit_value_of(&it->z);
    pass_points(it, point, 1);
}

/* ---- Choosing an engine ---- */

struct offer {
    const struct orbit_engine *engine;
    double seconds;
    bool with_helpers;
};

static struct offer offer_of(const struct iterator *it, const struct orbit_engine *engine,
                             long bits)
{
    if (!engine || engine == it->failed || (it->failures > 1 && engine != &gmp_engine))
        return (struct offer){ engine, INFINITY };
    double alone = engine->step_seconds(&it->orbit, bits, engine == orbit_context.engine);
    double helped = alone / (HELPERS + 1) + HANDOVER_SECONDS(bits) * it->traits.squares;
    bool with_helpers =
        engine->takes_helpers &&
        (orbit_context.threads == ORBIT_THREADS_AUTO
             ? orbit_context.has_spare_cores && !it->is_short && helped < SWITCH_SHARE * alone
             : orbit_context.threads == ORBIT_THREADS_THREE);
    return (struct offer){ engine, with_helpers ? helped : alone, with_helpers };
}

static struct offer best_offer(const struct iterator *it, long bits)
{
    struct offer best = offer_of(it, orbit_context.engine, bits);
    if (isfinite(best.seconds))
        return best;
    if (it->is_short) /* as on the orbit of i, which costs GMP almost nothing at any precision */
        return offer_of(it, &gmp_engine, bits);
    double least = INFINITY;
    for (const struct orbit_engine *const *engine = orbit_engines; *engine; engine++) {
        struct offer offer = offer_of(it, engine_is_supported(*engine) ? *engine : NULL, bits);
        double seconds = offer.seconds * (*engine == it->engine ? SWITCH_SHARE : 1);
        if (seconds < least)
            best = offer, least = seconds;
    }
    return best;
}

/* Whether the orbit goes on without an engine that has failed. */
static bool give_up(struct iterator *it, const struct orbit_engine *engine, struct error *error)
{
    if (engine == &gmp_engine || !task_check(it->orbit.task, error))
        return false;
    log_line(LOG_WARNING, "an orbit goes on without the engine %s: %s", engine->name,
             error->message);
    iterator_settle(it);
    it->failed = engine;
    it->failures++;
    return true;
}

static bool choose_engine(struct iterator *it, long bits, struct error *error)
{
    struct offer best = best_offer(it, bits);
    const struct orbit_engine *engine = best.engine;
    it->chosen_at_bits = bits;
    it->step_seconds = best.seconds;
    it->wants_helpers = best.with_helpers;
    if (engine == it->engine)
        return true;
    iterator_settle(it);
    struct blob *state = engine->open(&it->orbit, error);
    if (!state)
        return give_up(it, engine, error) && choose_engine(it, bits, error);
    it->engine = engine;
    it->state = state;
    engine->load(state->data, &it->z);
    return true;
}

/* A choice lasts while the precision stays within a sixteenth, and the engine can still do it. */
static bool is_chosen(const struct iterator *it, long bits)
{
    return it->engine && labs(bits - it->chosen_at_bits) <= 256 + bits / 16 &&
           (bits <= it->chosen_at_bits ||
            isfinite(it->engine->step_seconds(&it->orbit, bits, true)));
}

/* ---- Advancing ---- */

static bool run_batches(struct iterator *it, struct orbit_value *points, size_t count,
                        struct helpers *helpers, struct error *error)
{
    const struct orbit_engine *engine = it->engine;
    double seconds = helpers ? HELPED_SECONDS : engine->batch_seconds;
    struct engine_batch batch = next_batch(it);
    for (bool wanted_helpers = it->wants_helpers;;) {
        batch.count = (size_t)MIN((double)count, seconds / it->step_seconds + 1);
        batch.points = points;
        batch.helpers = helpers;
        bool advanced = engine->advance(it->state->data, &batch, error);
        pass_points(it, points, batch.done);
        if (!advanced)
            return give_up(it, engine, error);
        points += batch.done;
        count -= batch.done;
        seconds -= (double)batch.done * it->step_seconds;
        if (count == 0 || seconds <= 0 || it->norm > it->stop_norm)
            return true;
        batch = next_batch(it);
        if (!is_chosen(it, batch.bits) && !choose_engine(it, batch.bits, error))
            return false;
        if (it->engine != engine || it->wants_helpers != wanted_helpers)
            return true;
    }
}

bool iterator_advance(struct iterator *it, struct orbit_value *points, size_t count,
                      struct task *task, struct error *error)
{
    it->orbit.task = task;
    if (it->norm > it->stop_norm || !it->has_small_c) {
        step_in_mpfr(it, points);
        return true;
    }
    bool going = true;
    for (uint64_t first = it->steps; going && it->steps == first;) {
        if (!choose_engine(it, next_batch(it).bits, error))
            return false;
        struct helpers helpers;
        bool helped = it->wants_helpers &&
                      helpers_start(&helpers, task, orbit_context.threads == ORBIT_THREADS_THREE);
        going = run_batches(it, points, count, helped ? &helpers : NULL, error);
        if (helped)
            helpers_stop(&helpers);
    }
    if (it->is_short && it->engine) {
        it->engine->save(it->state->data, &it->z);
        it->is_short = is_short(&it->z);
    }
    return going;
}

const struct point *iterator_settle(struct iterator *it)
{
    if (it->engine) {
        it->engine->save(it->state->data, &it->z);
        blob_release(it->state);
        it->engine = NULL;
    }
    return &it->z;
}

void iterator_archive(struct iterator *it, struct archive *archive)
{
    iterator_settle(it);
    archive_value(archive, it->steps);
    archive_value(archive, it->phase);
    archive_value(archive, it->norm);
    archive_value(archive, it->is_short);
    archive_value(archive, it->gain);
    archive_value(archive, it->gain_exponent);
    archive_point(archive, &it->z);
}

static mpfr_prec_t precision_of(const struct iterator_start *start)
{
    return start->bits + GUARD_BITS + 128;
}

size_t iterator_bytes(const struct iterator_start *start)
{
    return 2 * point_bytes(precision_of(start));
}

void iterator_init(struct iterator *it, const struct iterator_start *start)
{
    *it = (struct iterator){
        .stop_norm = ENGINE_MAX_NORM,
        .formula = *start->formula,
        .orbit = { &it->formula, &it->c, start->bits + GUARD_BITS },
        .phase = start->phase,
        .traits = formula_traits_of(start->formula),
        .gain = 1,
        .gain_exponent = 2 * start->spare_bits,
    };
    mpfr_inits2(precision_of(start), it->z.re, it->z.im, it->c.re, it->c.im, NULL);
    point_set(&it->c, start->c);
    mpfr_set_zero(it->z.re, 1);
    mpfr_set_zero(it->z.im, 1);
    if (start->z)
        point_set(&it->z, start->z);
    struct orbit_value z = orbit_value_of(&it->z), c = orbit_value_of(&it->c);
    it->norm = orbit_value_norm(&z);
    it->has_small_c = orbit_value_norm(&c) <= ENGINE_MAX_NORM;
    it->is_short = is_short(&it->z) && is_short(&it->c);
    grow_gain(it, &z);
}

void iterator_free(struct iterator *it)
{
    iterator_settle(it);
    mpfr_clears(it->z.re, it->z.im, it->c.re, it->c.im, NULL);
}
