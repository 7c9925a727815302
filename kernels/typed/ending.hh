/* How a typed formula's sample ends, and what is stored for it. */
#pragma once

#include "kernels/fractal/outcome.h"
#include "kernels/typed/orbit.hh"

/* ---- The ending ---- */

/* A z that f64 cannot hold has escaped, whatever the bailout. */
template <typename real> KERNEL_FN bool has_overflowed(const complex<real> &z)
{
    return exponent_of(z) >= DBL_MAX_EXP;
}

/* What follows squares z, so a larger one is first divided by a power of 2. */
constexpr int32_t LARGEST_ENDING = 250;

/* That power's exponent if z has overflowed, and else 0. */
template <typename real> KERNEL_FN int32_t overflow_shift(const complex<real> &z)
{
    return !is_finite(z) ? 1 : has_overflowed(z) ? exponent_of(z) - LARGEST_ENDING : 0;
}

/* Derivatives are larger than z and would overflow first. So they are kept over 2^this, as if z had
 * overflowed, once its square does. */
template <typename real> KERNEL_FN int32_t tangent_shift(const complex<real> &z)
{
    return is_finite(z) && exponent_of(z) >= DBL_MAX_EXP / 2 ? exponent_of(z) - LARGEST_ENDING : 0;
}

/* log₂ log₂ (2 + |a·2^shift|²). Where a grows as a power of itself, this grows in equal steps. */
OUTLINED_FN double level_of(complex<double> a, int32_t shift)
{
    if (!is_finite(a))
        return portable_log2(2.0 * WIDE_RANGE);
    int32_t n = larger(safe_scale(a), 0);
    double sum = n + shift ? norm(scaled(a, -n)) : norm(a) + 2;
    return portable_log2(real_log(sum, 2 * (n + shift)) * M_LOG2E);
}

/* The one complex derivative that gives |z| the same gradient as the two tangents do. */
KERNEL_FN complex<double> radial_derivative(const complex<double> &z, const matrix<double> &by)
{
    complex<double> unit = z * (1 / modulus(z)), back = { unit.x, -unit.y };
    return unit * complex<double>{ (back * by.by_x).x, -(back * by.by_y).x };
}

enum typed_fate { TYPED_GOES_ON, TYPED_ESCAPED, TYPED_CONVERGED, TYPED_INSIDE, TYPED_LOST };

struct typed_progress {
    uint64_t count, next_checkpoint;
    double trap;
    enum typed_fate fate;
    uint32_t cause; /* see lost_sample */
    bool watches_errors;
};

/* A z, and its derivatives by the sample's x and y, times 2^camera.exponent. */
template <typename real> struct iterate {
    complex<real> z, by_x, by_y;
};

template <typename to, typename from> KERNEL_FN iterate<to> converted(const iterate<from> &a)
{
    return { converted<to>(a.z), converted<to>(a.by_x), converted<to>(a.by_y) };
}

/* The last three values of z, with those derivatives. */
template <typename real> struct last_steps {
    motion<real> at, by_x, by_y;
    iterate<real> earlier;
    int32_t shift; /* the last z is kept over 2^this, and its derivatives by tangent_shift */
};

/* a / 2^shift */
template <typename real> KERNEL_FN complex<double> plain_over(const complex<real> &a, int32_t shift)
{
    return converted<double>(shift ? scaled(a, -shift) : a);
}

template <typename real> KERNEL_FN last_steps<double> plain_steps(const last_steps<real> &last)
{
    const int32_t shift = overflow_shift(last.at.z), by_shift = tangent_shift(last.at.z);
    auto plain = [](const motion<real> &a, int32_t its_shift) {
        return motion<double>{ plain_over(a.z, its_shift), converted<double>(a.prev) };
    };
    return { plain(last.at, shift), plain(last.by_x, by_shift), plain(last.by_y, by_shift),
             converted<double>(last.earlier), shift };
}

/* What grows as an orbit ends: z, or the reciprocal of its change if it converges. */
struct growth {
    complex<double> before, after; /* the last step */
    complex<double> end;           /* where the distance is taken */
    matrix<double> by;             /* the derivative of `end`; if it converges, over `end` */
};

/* A smaller change than this share of z, or than the second, is mostly rounding. */
constexpr double RESOLVED_SHARE = 0x1p-44, RESOLVED_CHANGE = 0x1p-60;

constexpr double LEAST_END = 16; /* from which the distance's formula holds */

/* Newton's method squares the change, which may leave nothing of the last one. The step before then
 * gives the distance, |w|·ln|w| / |w′|, which is the same for any power of w. */
KERNEL_FN growth growth_of_convergence(const last_steps<double> &last)
{
    using C = complex<double>;
    const C change = last.at.z - last.at.prev, before = reciprocal(last.at.prev - last.earlier.z);
    const double least = fmax(modulus(last.at.prev) * RESOLVED_SHARE, RESOLVED_CHANGE);
    const bool is_resolved = modulus(change) > least;
    const C after = reciprocal(is_resolved ? change : C{ least });
    if (is_resolved || !(modulus(before) > LEAST_END))
        return { before, after, after,
                 -after *
                     matrix<double>{ last.by_x.z - last.by_x.prev, last.by_y.z - last.by_y.prev } };
    return { before, after, before,
             -before * matrix<double>{ last.by_x.prev - last.earlier.by_x,
                                       last.by_y.prev - last.earlier.by_y } };
}

/* The smooth value is the time at which the level passed that of the radius, if it rose evenly
 * through the last step. It is continuous for any formula. TYPED_GOES_ON is for the limit. */
KERNEL_FN struct typed_ending ending_of(const struct typed_program &program, double bailout_squared,
                                        enum typed_fate fate, uint64_t count, double trap,
                                        const last_steps<double> &last)
{
    using C = complex<double>;
    const bool has_converged = fate == TYPED_CONVERGED;
    const bool is_unbounded = !has_converged && bailout_squared == INFINITY;
    const C radius = { has_converged  ? 1 / program.converge
                       : is_unbounded ? power_of_two(LARGEST_ENDING)
                                      : sqrt(bailout_squared) };
    const growth its =
        has_converged ? growth_of_convergence(last)
                      : growth{ last.at.prev, last.at.z, last.at.z, { last.by_x.z, last.by_y.z } };
    const double from = level_of(its.before, 0);
    const double share =
        (level_of(radius, is_unbounded ? DBL_MAX_EXP - LARGEST_ENDING : 0) - from) /
        (level_of(its.after, last.shift) - from);

    C end = its.end;
    matrix<double> by = its.by;
    if (!is_finite(end))
        end = radius, by.by_x = by.by_y = { INFINITY };
    const C scale = { power_of_two(-larger(exponent_of(end) - LARGEST_ENDING, 0)) };
    const C w = end * scale.x;
    by = (has_converged ? w : tangent_shift(end) ? C{ 1 } : scale) * by;
    const C dw = program.is_conformal ? by.by_x : radial_derivative(w, by);
    const bool has_count = has_converged || fate == TYPED_ESCAPED;
    return { { has_count ? count : 0, w.x, w.y, dw.x, dw.y, fate == TYPED_GOES_ON },
             last.at.z.x,
             last.at.z.y,
             share > 0 ? (share < 1 ? share - 1 : 0) : -1,
             trap,
             has_converged,
             program.has_steps };
}

/* The least of `trap` and the trap's modulus here. */
KERNEL_FN double closer_trap(const struct typed_program &program, double trap, complex<double> c,
                             complex<double> z)
{
    if (!program.trap.length)
        return trap;
    const complex<double> variables[] = { c, z };
    double here = modulus(expression_value(program.trap, variables));
    return here < trap ? here : trap;
}

/* ---- The product ---- */

KERNEL_FN struct raw_sample typed_raw_of(const struct scene *scene,
                                         const struct typed_ending *ending)
{
    struct raw_sample raw = raw_of(scene, &ending->escape, scene->iteration.wants_derivative);
    if (!raw.count)
        return raw;
    if (!ending->has_steps)
        raw.fraction = (float)ending->fraction;
    struct scaled_vector z = scaled_vector_of(ending->x, ending->y);
    raw.turns = ending->has_converged ? -turns_of(z.x, z.y) : turns_of(raw.x, raw.y);
    raw.log_trap = (float)portable_log2(fmin(fmax(ending->trap, DBL_MIN), DBL_MAX));
    if (ending->has_converged)
        raw.modulus =
            (float)fmin(modulus(complex<double>{ ending->x, ending->y }), double(RAW_FARTHEST));
    return raw;
}

/* Stores the product of the region's element `at`. Colour is made from raw samples. */
KERNEL_FN void typed_deposit(const struct scene *scene, const struct region *region, uint32_t at,
                             const struct typed_ending *ending, void *element)
{
    const struct escape *escape = &ending->escape;
    enum product product = scene->product;
    bool is_raw = product == PRODUCT_RAW || product == PRODUCT_PATCH;
    if (product == PRODUCT_COUNT) {
        *(uint64_t *)element = escape->count;
    } else if (!is_raw && !escape->count) {
        *(double *)element =
            product == PRODUCT_PROBE && awaits_decision(scene, escape) ? INFINITY : NAN;
    } else if (is_raw || (product == PRODUCT_DISTANCE && scene->camera.is_exponential)) {
        struct raw_sample raw = typed_raw_of(scene, ending);
        if (scene->camera.is_exponential && product != PRODUCT_RAW)
            localise_distance(&scene->camera, region, at, &raw);
        if (is_raw)
            *(struct raw_sample *)element = raw;
        else
            *(double *)element = raw_distance(&raw);
    } else {
        *(double *)element = product == PRODUCT_DISTANCE ? distance_field(scene, escape)
                             : ending->has_steps
                                 ? smooth_field(scene, escape)
                                 : (double)(int64_t)escape->count + ending->fraction;
    }
}
