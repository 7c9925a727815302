/* Follows one sample as an offset z from a reference orbit Z: z ← (2Z + z)·z + c.
 *
 * While z is small the sample leaps over the orbit in wide numbers. Once no leap holds, it strides
 * from point to point in plain doubles. When it comes nearer to 0 than to the reference, or the
 * reference ends, it rebases: Z + z becomes its offset from the start of the critical orbit. */
#pragma once

#include "kernels/fractal/scene.h"

#define WIDE_STEPS_PER_ROUND 48
#define STRIDE_STEPS 256

/* A norm this close to bailout², relatively, may have been rounded to the wrong side of it. */
#define BRINK 0x1p-40

struct perturb_state {
    struct wide z;
    struct wide slope; /* as in struct escape */
    double x, y;       /* the sample's offset from the anchor, over 2^grid.exponent */
    uint64_t count;

    /* The product of |2(Z + z)|² since the sample was closest to 0. For the Mandelbrot set that
     * was at its start. */
    double stretch;
    int32_t stretch_exponent, closest_exponent;

    uint32_t index; /* of a leap if `leaping`, else of a point */
    bool leaping;
    bool on_anchor; /* on ORBIT_JULIA_ANCHOR */
};

enum fate { FATE_OPEN, FATE_ESCAPED, FATE_ATTRACTED };

/* Whether such a product proves an attracting cycle. Without one, it falls no faster than count⁻⁴,
 * which it does while squeezing past a parabolic point; 2^48 is the margin. */
KERNEL_FN bool is_attracted(int32_t stretch_exponent, uint64_t count)
{
    return stretch_exponent < -48 - 4 * exponent_of((double)count);
}

KERNEL_FN struct track perturb_track(const struct scene *scene, const struct perturb_state *state)
{
    return state->on_anchor ? reference_track(&scene->reference, ORBIT_JULIA_ANCHOR)
                            : reference_track(&scene->reference, ORBIT_CRITICAL);
}

KERNEL_FN struct wide perturb_base(const struct track *track, const struct perturb_state *state)
{
    return state->leaping ? track->leaps[state->index].start : track_point(track, state->index);
}

/* Z + z. */
KERNEL_FN struct wide perturb_position(const struct scene *scene, const struct perturb_state *state)
{
    struct track track = perturb_track(scene, state);
    return wide_add(perturb_base(&track, state), state->z);
}

/* A value that each step adds, which for a Julia set is none. */
KERNEL_FN struct wide perturb_addend(const struct scene *scene, double x, double y)
{
    return scene->formula.is_julia ? wide_zero() : wide_normal(wide_of(x, y, scene->grid.exponent));
}

KERNEL_FN void perturb_start(const struct scene *scene, struct perturb_state *state, double x,
                             double y)
{
    bool is_julia = scene->formula.is_julia;
    state->z = is_julia ? wide_normal(wide_of(x, y, scene->grid.exponent)) : wide_zero();
    state->slope = is_julia ? wide_of(1, 0, scene->grid.exponent) : wide_zero();
    state->x = x;
    state->y = y;
    state->count = 0;
    state->stretch = 1;
    state->stretch_exponent = 0;
    state->closest_exponent = is_julia ? WIDE_RANGE : -WIDE_RANGE;
    state->index = 0;
    state->leaping = scene->formula.shortcuts;
    state->on_anchor = is_julia;
}

KERNEL_FN void perturb_stretch(struct perturb_state *state, double factor, int32_t exponent)
{
    struct wide product =
        wide_normal(wide_of(state->stretch * factor, 0, state->stretch_exponent + exponent));
    state->stretch = product.x;
    state->stretch_exponent = product.exponent;
}

/* On the brink, the sign of (|Z|² - bailout²) + Re((2Z + z)·z̄) decides, however small z is. */
KERNEL_FN bool perturb_has_escaped(const struct track *track, const struct perturb_state *state,
                                   struct wide base, double norm, double bailout_squared)
{
    if (norm < bailout_squared * (1 - BRINK))
        return false;
    if (!(norm <= bailout_squared * (1 + BRINK)))
        return true;
    const struct wide *gap = track_landmark(
        track, state->leaping ? track_leap_start(track, state->index) : state->index);
    if (!gap || base.exponent < TINY_EXPONENT)
        return norm > bailout_squared;
    struct wide z = state->z;
    struct wide outward =
        wide_normal(wide_of(fma(base.x, z.x, base.y * z.y), 0, base.exponent + z.exponent + 1));
    struct wide linear = wide_normal(wide_add(*gap, outward));
    return wide_add(linear, wide_of(wide_norm(z), 0, 2 * z.exponent)).x > 0;
}

KERNEL_FN void perturb_rebase(const struct scene *scene, const struct track *track,
                              struct perturb_state *state, struct wide position)
{
    state->z = wide_normal(position);
    state->index = state->leaping && !state->on_anchor ? track->leaps[state->index].first : 0;
    state->leaping = scene->formula.shortcuts;
    state->on_anchor = false;
    if (state->z.exponent < state->closest_exponent) {
        state->closest_exponent = state->z.exponent;
        state->stretch = 1;
        state->stretch_exponent = 0;
    }
}

/* Judges the point that a move has reached. */
KERNEL_FN enum fate perturb_arrive(const struct scene *scene, const struct track *track,
                                   struct perturb_state *state)
{
    struct wide base = perturb_base(track, state), position = wide_add(base, state->z);
    double norm = wide_norm(position);
    if (perturb_has_escaped(track, state, base, norm * power_of_two(2 * position.exponent),
                            scene->formula.bailout_squared))
        return FATE_ESCAPED;
    perturb_stretch(state, norm, 2 * position.exponent + 2);

    bool at_end = state->leaping ? track->leaps[state->index].length == 0
                                 : state->index == track->shape.length;
    int32_t lead = state->z.exponent - position.exponent;
    if (at_end || norm < wide_norm(state->z) * power_of_two(2 * lead + 2))
        perturb_rebase(scene, track, state, position);
    return scene->formula.shortcuts && !state->on_anchor &&
                   is_attracted(state->stretch_exponent, state->count)
               ? FATE_ATTRACTED
               : FATE_OPEN;
}

KERNEL_FN bool leap_holds(const struct leap *leap, struct wide w, struct wide c,
                          uint64_t steps_left)
{
    return (w.exponent < leap->w_below) & (c.exponent < leap->c_below) &
           (leap->length <= steps_left);
}

/* Moves to the longest leap from here that holds, or down to the point if none does. */
KERNEL_FN void perturb_choose_leap(const struct leap *leaps, struct perturb_state *state,
                                   struct wide w, struct wide c, uint64_t steps_left)
{
    uint32_t index = state->index;
    if (leap_holds(&leaps[index], w, c, steps_left)) {
        while (leaps[index].longer && leap_holds(&leaps[leaps[index].longer], w, c, steps_left))
            index = leaps[index].longer;
    } else {
        do {
            state->leaping = leaps[index].first != 0;
            index = leaps[index].shorter;
        } while (state->leaping && !leap_holds(&leaps[index], w, c, steps_left));
    }
    state->index = index;
}

/* One leap, or one iteration if none holds. */
KERNEL_FN void perturb_step(const struct scene *scene, const struct track *track,
                            struct perturb_state *state, struct wide c, bool wants_slope)
{
    struct wide base = perturb_base(track, state), z = state->z;
    struct wide w = wide_multiply(wide_add(wide_twice(base), z), z);
    struct wide a = wide_of(1, 0, 0), b = a;
    uint32_t length = 1;
    if (state->leaping)
        perturb_choose_leap(track->leaps, state, w, c, scene->formula.iterations - state->count);
    if (state->leaping) {
        const struct leap *leap = &track->leaps[state->index];
        a = leap->a, b = leap->b, length = leap->length;
    }
    state->z = wide_multiply_add(a, w, wide_multiply(b, c));
    if (wants_slope) {
        struct wide turned = wide_multiply(wide_twice(wide_add(base, z)), state->slope);
        b.exponent += scene->grid.exponent;
        state->slope = wide_multiply_add(a, turned, scene->formula.is_julia ? wide_zero() : b);
    }
    state->stretch *= wide_norm(a);
    state->stretch_exponent += 2 * a.exponent;
    state->count += length;
    state->index++;
}

/* A rebase to below this norm needs more than a stride does for it. */
KERNEL_FN double perturb_gate(const struct scene *scene, const struct track *track,
                              const struct perturb_state *state, struct wide c)
{
    const struct leap *leap = &track->leaps[track->shape.gate];
    int32_t exponent = 2 * TINY_EXPONENT;
    if (scene->formula.shortcuts && c.exponent < leap->c_below && leap->w_below > exponent)
        exponent = leap->w_below;
    return power_of_two(exponent > 2 * state->closest_exponent ? exponent
                                                               : 2 * state->closest_exponent);
}

/* Iterations in plain doubles, until one of them needs perturb_arrive or the round is over. */
KERNEL_FN void perturb_stride(const struct scene *scene, const struct track *track,
                              struct perturb_state *state, struct wide wide_c, bool wants_slope)
{
    uint64_t steps_left = scene->formula.iterations - state->count;
    uint32_t steps = steps_left < STRIDE_STEPS ? (uint32_t)steps_left : STRIDE_STEPS;
    double brink = scene->formula.bailout_squared * (1 - BRINK);
    double gate = perturb_gate(scene, track, state, wide_c);
    struct wide c = wide_at(wide_c, 0), z = wide_at(state->z, 0);
    struct wide unit = perturb_addend(scene, 1, 0);
    struct wide slope = wide_add(state->slope, wide_of(0, 0, unit.exponent));
    unit = wide_at(unit, slope.exponent);

    /* The factors of 4 wait until the end, so this starts high. */
    double stretch = 0x1p400;
    uint32_t index = state->index, done = 0;
    struct orbit_point base = track->points[index];
    double x = base.x + z.x, y = base.y + z.y;
    for (;;) {
        if (wants_slope)
            slope = wide_of(fma(2.0, fma(x, slope.x, -y * slope.y), unit.x),
                            2 * fma(x, slope.y, y * slope.x), slope.exponent);
        double sum_x = base.x + x, sum_y = base.y + y;
        z = wide_of(fma(sum_x, z.x, fma(-sum_y, z.y, c.x)), fma(sum_x, z.y, fma(sum_y, z.x, c.y)),
                    0);
        base = track->points[++index];
        x = base.x + z.x, y = base.y + z.y;
        double norm = fma(x, x, y * y);
        if (++done == steps || !(norm < brink))
            break;
        if (norm < 4 * wide_norm(z) || index == track->shape.length) {
            if (norm < gate)
                break;
            z.x = x, z.y = y;
            base.x = base.y = 0;
            index = 0;
        }
        stretch *= norm;
    }
    state->z = wide_normal(z);
    if (wants_slope)
        state->slope = wide_normal(slope);
    perturb_stretch(state, stretch < 0x1p1000 ? stretch : 0x1p1000, 2 * (int32_t)done - 402);
    state->count += done;
    state->index = index;
}

KERNEL_FN bool perturb_needs_range(const struct perturb_state *state)
{
    return state->leaping || state->z.exponent < TINY_EXPONENT;
}

/* A bounded round of work. True when the sample has ended, and `escape` says how. */
KERNEL_FN bool perturb_advance(const struct scene *scene, struct perturb_state *state,
                               struct escape *escape, bool wants_slope)
{
    uint64_t limit = scene->formula.iterations;
    struct wide c = perturb_addend(scene, state->x, state->y);
    enum fate fate = FATE_OPEN;
    for (int step = 0; step < WIDE_STEPS_PER_ROUND && fate == FATE_OPEN && state->count < limit &&
                       perturb_needs_range(state);
         step++) {
        struct track track = perturb_track(scene, state);
        perturb_step(scene, &track, state, c, wants_slope);
        fate = perturb_arrive(scene, &track, state);
    }
    if (fate == FATE_OPEN && state->count < limit && !perturb_needs_range(state)) {
        struct track track = perturb_track(scene, state);
        perturb_stride(scene, &track, state, c, wants_slope);
        fate = perturb_arrive(scene, &track, state);
    }
    if (fate == FATE_OPEN && state->count < limit)
        return false;

    struct wide position = wide_at(perturb_position(scene, state), 0);
    struct wide slope = wide_at(state->slope, 0);
    escape->count = fate == FATE_ESCAPED ? state->count : 0;
    escape->x = position.x;
    escape->y = position.y;
    escape->slope_x = slope.x;
    escape->slope_y = slope.y;
    escape->undecided = fate == FATE_OPEN;
    return true;
}
