/* An orbit engine iterates Z ← f(Z) + C in fixed point, many steps a call, in digits of its own.
 * iterator.c chooses the engine and the precision of each batch, and itself takes the few steps
 * where Z or C is large. */
#pragma once

#include "formula/step.h"
#include "kernels/number/floatexp.h"
#include "kernels/perturb/reference.h"
#include "reference/helpers.h"
#include "view/view.h"

/* An engine steps only while |Z|² and |C|² are at most this, so |Z|¹⁶ + |C| stays below 2¹⁸. */
#define ENGINE_MAX_NORM 4.5

/* |Z|², as far as a double holds it. */
static inline double orbit_value_norm(const struct orbit_value *z)
{
    double x = z->x_exponent ? ldexp(z->x, z->x_exponent) : z->x;
    double y = z->y_exponent ? ldexp(z->y, z->y_exponent) : z->y;
    return x * x + y * y;
}

struct orbit_value orbit_value_of(const struct point *);

/* Z with one exponent, normal. */
struct floatexp orbit_value_floatexp(const struct orbit_value *);

struct engine_batch {
    long bits;      /* each step must be right to within 2^-bits, and exact if that many hold it */
    uint32_t phase; /* the step of the formula that comes first */
    size_t count;   /* the most steps to take: at least 1 */

    /* The batch must end with the first point where |Z|² > stop_norm, or where the product of
     * |f′(Z)|² over its points, which for z² + c is 4|Z|², is below least_gain. After that, `bits`
     * would be too few. It may end sooner, after one step; above most_gain, fewer bits would do. */
    double stop_norm, least_gain, most_gain;

    struct orbit_value *points; /* receives Z after each step */
    size_t done;                /* starts at 0, and counts them */

    struct orbit_value *folds; /* or NULL; receives z at each inner fold, and moves on */
    struct helpers *helpers;   /* for an engine that takes them; or NULL */
};

/* |f′|² of z^degree, and of any fold of it, where |z|² = norm. */
static inline double step_gain(uint32_t degree, double norm)
{
    double gain = degree * degree * norm;
    for (uint32_t power = 2; power < degree; power++)
        gain *= norm;
    return gain;
}

/* Counts the point that was just written, and says whether the batch goes on. `degree` is that of
 * the next step, and `gain` starts at 1. */
static inline bool batch_continues(struct engine_batch *batch, uint32_t degree, double *gain)
{
    double norm = orbit_value_norm(&batch->points[batch->done++]);
    *gain = *gain * step_gain(degree, norm) + 0x1p-400; /* denormals would be slow */
    return batch->done < batch->count && norm <= batch->stop_norm && *gain >= batch->least_gain &&
           *gain <= batch->most_gain;
}

/* What stays the same along an orbit. It outlives the engine's state. */
struct engine_orbit {
    const struct formula_program *formula;
    const struct point *c;
    long bits; /* the most that any batch will ask for */
    struct task *task;
};

struct orbit_engine {
    const char *name; /* for the setting orbit-engine */

    /* About how long a step takes here at this precision, or INFINITY if the engine cannot take it.
     * The quickest engine gets the batch. An engine that is `forced` offers whatever it can do. */
    double (*step_seconds)(const struct engine_orbit *, long bits, bool forced);
    double batch_seconds;       /* how much work to ask for at once */
    bool takes_helpers;         /* its step is three squarings, which threads can share */
    bool (*is_supported)(void); /* by this processor; NULL if by all */

    /* The blob's data is the state, which holds nothing else that must be freed. */
    struct blob *(*open)(const struct engine_orbit *, struct error *);

    /* Z goes in and out as MPFR numbers, the form that all engines share. `z` has orbit->bits + 128
     * bits of precision. Neither call involves a device, so neither fails. */
    void (*load)(void *state, const struct point *z);
    void (*save)(void *state, struct point *z);

    /* The task has entered the host; an engine that waits for a device leaves and enters again. If
     * this fails, the state is that after batch->done steps, and unless the task was cancelled the
     * orbit goes on with another engine. */
    bool (*advance)(void *state, struct engine_batch *, struct error *);
};

/* For engines that keep or exchange Z as GMP's limbs, the least significant first: the magnitude
 * limbs·2^scale, rounded as a part of an orbit_value. */
double engine_round(const mp_limb_t *limbs, size_t count, long scale, int32_t *exponent);

/* A number times 2^scale, as a part of an orbit_value. */
double engine_scale(double number, long scale, int32_t *exponent);

/* value·2^bits, rounded down. Initialises `whole`. */
void engine_fix(mpz_t whole, const mpfr_t value, long bits);

static inline uint32_t formula_next_phase(const struct formula_program *formula, uint32_t phase)
{
    return phase + 1 < formula->count ? phase + 1 : 0;
}

static inline bool engine_is_supported(const struct orbit_engine *engine)
{
    return !engine->is_supported || engine->is_supported();
}

extern const struct orbit_engine gmp_engine, avx2_engine, ifma_engine, fft_engine;
