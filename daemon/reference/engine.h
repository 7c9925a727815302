/* An orbit engine iterates Z ← f(Z) + C in fixed point, many steps a call, in digits of its own.
 * iterator.c chooses the engine and the precision of each batch, and itself takes the few steps
 * where Z or C is large. */
#pragma once

#include "kernels/formula/program.h"
#include "scheduler/task.h"
#include "view/view.h"

/* An engine steps only while |Z|² and |C|² are at most this, so |Z|¹⁶ + |C| stays below 2¹⁸. */
#define ENGINE_MAX_NORM 4.5

/* x·2^x_exponent + i·y·2^y_exponent. Each part is the engine's number rounded to 53 bits, to
 * nearest with ties to even, so that engines agree. The doubles need not be normalised, but the
 * exponent of a part must be 0 unless that part is below 2⁻⁶⁴. */
struct orbit_value {
    double x, y;
    int32_t x_exponent, y_exponent;
};

/* |Z|², as far as a double holds it. */
static inline double orbit_value_norm(const struct orbit_value *z)
{
    double x = z->x_exponent ? ldexp(z->x, z->x_exponent) : z->x;
    double y = z->y_exponent ? ldexp(z->y, z->y_exponent) : z->y;
    return x * x + y * y;
}

struct engine_batch {
    long bits;      /* each step must be right to within 2^-bits, and exact if that many hold it */
    uint32_t phase; /* the step of the formula that comes first */
    size_t count;   /* the most steps to take: at least 1 */

    /* The batch must end with the first point where |Z|² > stop_norm, or where the product of
     * |f′(Z)|² over its points, which for z² + c is 4|Z|², is below least_gain. After that, `bits`
     * would be too few. Neither test needs to be exact. It may also end sooner, after one step. */
    double stop_norm, least_gain;

    struct orbit_value *points; /* receives Z after each step */
    size_t done;                /* starts at 0, and counts them */
};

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
    double batch_seconds; /* how much work to ask for at once */

    void *(*open)(const struct engine_orbit *, struct error *);
    void (*close)(void *state);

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
