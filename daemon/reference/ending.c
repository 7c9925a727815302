/* An orbit ends at the first of three points.
 *
 * Its period. Z_n(C + c) ≈ Z_n + c·dZ_n/dC is zero at |c| = |Z_n| / |dZ_n/dC|. Once that is within
 * reach of the view, samples' offsets are about as large as Z, so they can rebase onto Z₀ and lose
 * nothing (Zhuoran, 2021). For a formula with folds the derivative is a 2×2 matrix, and it is its
 * smaller singular value that must be so large, or else the larger by a wide margin.
 *
 * Its escape, past twice the bailout, so that what reaches the end beside Z has escaped with it.
 *
 * The close of an attracting cycle. That must be at the cycle's point nearest to 0, since only
 * there do plain doubles resolve a deep minibrot. */
#include "reference/ending.h"

#include <stdlib.h>

#include "reference/engine.h"

/* Mantissas are normalised only when they leave this many octaves around 1. A step from a point
 * that is not tiny then cannot underflow. */
#define LOOSE_OCTAVES 64

/* Without an attracting cycle, Π|f′| falls no faster than n⁻², as it does while an orbit squeezes
 * past a parabolic point. This is the margin. */
#define ATTRACTION_OCTAVES 24

/* Along the steep axis, all but 2^-this of the view has then left the orbit and rebased already.
 * Much further on, the anchor's digits would no longer decide the orbit. */
#define SKEW_OCTAVES 32

static int32_t exponent_of(double x, double y)
{
    return (magnitude_key(x, y) >> 20) - 1023;
}

static struct plane_vector times(struct plane_vector a, struct plane_vector b)
{
    return (struct plane_vector){ a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
}

static struct plane_vector scaled(struct plane_vector a, double x_scale, double y_scale)
{
    return (struct plane_vector){ a.x * x_scale, a.y * y_scale };
}

KERNEL_FN int32_t mantissa_octaves(const struct ending *ending, bool quadratic)
{
    const struct plane_vector *d = ending->derivative;
    int32_t first = exponent_of(d[0].x, d[0].y);
    return quadratic ? first : MAX(first, exponent_of(d[1].x, d[1].y));
}

/* dZ ← f′(Z)·dZ + dC. Returns its log₂. */
KERNEL_FN int64_t step_derivative(struct ending *ending, const struct ending_rules *rules,
                                  uint32_t phase, struct floatexp z, bool quadratic)
{
    struct plane_vector *d = ending->derivative;
    if (quadratic)
        d[0] = times(d[0], (struct plane_vector){ 2 * z.x, 2 * z.y });
    else
        step_in_doubles(&rules->formula->steps[phase], (struct plane_vector){ z.x, z.y }, d);
    ending->exponent +=
        (int64_t)z.exponent * (quadratic ? 1 : rules->formula->steps[phase].degree - 1);

    int32_t octaves = mantissa_octaves(ending, quadratic);
    int64_t least = rules->varies_start ? -FLOATEXP_RANGE : 0;
    if (__builtin_expect(abs(octaves) > LOOSE_OCTAVES || ending->exponent < least, false)) {
        int64_t exponent = octaves == -1023 ? least : MAX(ending->exponent + octaves, least);
        double scale = power_of_two((int32_t)MAX(ending->exponent - exponent, -2048));
        d[0] = scaled(d[0], scale, scale);
        d[1] = scaled(d[1], scale, scale);
        ending->exponent = exponent;
    }
    if (!rules->varies_start && ending->exponent < 1000) {
        d[0].x += power_of_two((int32_t)-ending->exponent);
        d[1].y += quadratic ? 0 : power_of_two((int32_t)-ending->exponent);
    }
    int32_t larger = mantissa_octaves(ending, quadratic);
    int32_t smaller = exponent_of(d[0].x * d[1].y - d[0].y * d[1].x, 0) - larger;
    return ending->exponent +
           (quadratic ? larger : MAX(MIN(smaller, larger), larger - SKEW_OCTAVES));
}

KERNEL_FN bool closes_cycle(struct cycle_watch *watch, struct floatexp z, int32_t depth,
                            uint32_t degree, uint64_t index)
{
    if (watch->attracted_at && index > 2 * watch->attracted_at)
        return depth <= watch->nearest + 1 || index > 4 * watch->attracted_at;
    if (watch->attracted_at) {
        watch->nearest = MIN(watch->nearest, depth);
    } else if (depth < watch->closest) {
        *watch = (struct cycle_watch){ 1, 0, depth, FLOATEXP_RANGE };
    } else {
        watch->gain *= step_gain(degree, z.x * z.x + z.y * z.y);
        watch->gain_exponent += 2 * (int64_t)(degree - 1) * z.exponent;
        int32_t octaves = exponent_of(watch->gain, 0);
        int64_t gain = (watch->gain_exponent + octaves) / 2;
        if (gain < -ATTRACTION_OCTAVES && gain < -ATTRACTION_OCTAVES - 2 * ilogb((double)index))
            watch->attracted_at = index;
        if (abs(octaves) > LOOSE_OCTAVES) {
            watch->gain *= power_of_two(-octaves);
            watch->gain_exponent += octaves;
        }
    }
    return false;
}

/* For z² + c it is left plain unless it is tiny. Higher powers need it normal. */
KERNEL_FN struct floatexp point_at(const struct reference_orbit *orbit, uint32_t index,
                                   bool quadratic)
{
    struct orbit_point point = orbit->points[index];
    return quadratic && exponent_of(point.x, point.y) >= TINY_EXPONENT
               ? floatexp_of(point.x, point.y, 0)
               : orbit_point_at(orbit, index);
}

static double norm_at(const struct reference_orbit *orbit, uint32_t index)
{
    struct orbit_point point = orbit->points[index];
    return point.x * point.x + point.y * point.y;
}

bool ending_is_reached(const struct ending *ending)
{
    return ending->is_final || ending->distance < ending->reach;
}

/* Judges the next point, where log₂ |dZ| is `steepness`, and returns it. */
KERNEL_FN struct floatexp arrive(struct ending *ending, const struct ending_rules *rules,
                                 const struct reference_orbit *orbit, int64_t steepness,
                                 uint32_t phase, bool quadratic)
{
    uint32_t index = ++ending->index, degree = quadratic ? 2 : rules->formula->steps[phase].degree;
    struct floatexp z = point_at(orbit, index, quadratic);
    int32_t depth = MAX(z.exponent + exponent_of(z.x, z.y), -FLOATEXP_RANGE);
    double norm = norm_at(orbit, index);
    ending->calm += ending->calm == index && 4 * norm < rules->bailout_squared;
    ending->distance = (int32_t)(depth - steepness);
    ending->is_final = norm > 4 * rules->bailout_squared ||
                       closes_cycle(&ending->watch, z, depth, degree, index + ending->jumped);
    return z;
}

KERNEL_FN void advance(struct ending *shared, struct ending_rules rules,
                       const struct reference_orbit *orbit, uint32_t last, bool quadratic)
{
    struct ending ending = *shared;
    uint32_t phase = (rules.phase + ending.index) % formula_phases(rules.formula);
    struct floatexp z = point_at(orbit, ending.index, quadratic);
    while (ending.index < last && !ending_is_reached(&ending)) {
        int64_t steepness = step_derivative(&ending, &rules, phase, z, quadratic);
        phase = quadratic ? 0 : formula_next_phase(rules.formula, phase);
        z = arrive(&ending, &rules, orbit, steepness, phase, quadratic);
    }
    ending.steepest = MAX(ending.steepest, ending.exponent);
    *shared = ending;
}

void ending_advance(struct ending *ending, const struct ending_rules *rules,
                    const struct reference_orbit *orbit, uint32_t last)
{
    if (formula_is_quadratic(rules->formula))
        advance(ending, *rules, orbit, last, true);
    else
        advance(ending, *rules, orbit, last, false);
}

void ending_jump(struct ending *ending, const struct ending_rules *rules,
                 const struct reference_orbit *orbit, uint64_t iterations, struct floatexp by_w,
                 struct floatexp by_c)
{
    struct plane_vector *d = ending->derivative;
    struct floatexp dw = floatexp_multiply(floatexp_twice(orbit_point_at(orbit, ending->index)),
                                           floatexp_of(d->x, d->y, (int32_t)ending->exponent));
    struct floatexp dz = floatexp_multiply_add(by_w, floatexp_normal(dw), by_c);
    *d = (struct plane_vector){ dz.x, dz.y };
    ending->exponent = dz.exponent;
    ending->steepest = MAX(ending->steepest, ending->exponent);
    ending->watch.gain *= floatexp_norm(by_w);
    ending->watch.gain_exponent += 2 * (int64_t)by_w.exponent;
    ending->jumped += iterations - 1;
    arrive(ending, rules, orbit, dz.exponent, 0, true);
}

void ending_resume(struct ending *ending, const struct ending_rules *rules,
                   const struct reference_orbit *orbit, uint64_t limit)
{
    if (ending->index == 0 || ending->index > limit || rules->reach > ending->reach)
        *ending = (struct ending){
            .calm = 4 * norm_at(orbit, 0) < rules->bailout_squared,
            .distance = INT32_MAX,
            .derivative = { { rules->varies_start, 0 }, { 0, rules->varies_start } },
            .watch = { 1, 0, orbit_point_at(orbit, 0).exponent, FLOATEXP_RANGE },
        };
    ending->reach = rules->reach;
}

double ending_progress(const struct ending *ending)
{
    return MIN((double)ending->steepest / MAX(-ending->reach, 1), 1);
}
