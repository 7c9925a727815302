/* A sample's moves in plain doubles, from point to point, once no leap holds. */
#pragma once

#include "kernels/fractal/follower.h"

#define STRIDE_STEPS 1024
#define STRIDE_STEPS_WITH_SLOPE 256 /* few enough that its mantissa cannot overflow */
#define BATCH_STEPS 8

struct walker {
    struct orbit_point base;
    double x, y; /* z */
    double slope_x, slope_y;
    uint32_t index;
};

/* What each step adds to z and to the slope. */
struct addends {
    double x, y, unit;
};

KERNEL_FN void walker_step(struct walker *walker, struct orbit_point next, struct addends c,
                           bool wants_slope)
{
    double x = walker->x, y = walker->y;
    double sum_x = fma(2.0, walker->base.x, x), sum_y = fma(2.0, walker->base.y, y);
    if (wants_slope) {
        double twice_x = sum_x + x, twice_y = sum_y + y, slope_x = walker->slope_x;
        walker->slope_x = fma(twice_x, slope_x, fma(-twice_y, walker->slope_y, c.unit));
        walker->slope_y = fma(twice_x, walker->slope_y, twice_y * slope_x);
    }
    walker->x = fma(sum_x, x, fma(-sum_y, y, c.x));
    walker->y = fma(sum_x, y, fma(sum_y, x, c.y));
    walker->base = next;
    walker->index++;
}

/* Most steps leave z well short of Z, where it can neither rebase nor, on the orbit's calm part,
 * escape. This takes a batch of them with no branch, and takes it back if it was not so. */
KERNEL_FN bool walker_try_batch(struct walker *walker, const struct orbit_point *points,
                                struct addends c, bool wants_slope)
{
    struct walker ahead = *walker;
    const struct orbit_point *next = points + walker->index + 1;
    int32_t closest = INT32_MIN;
    for (int step = 0; step < BATCH_STEPS; step++) {
        walker_step(&ahead, next[step], c, wants_slope);
        int32_t ratio = rank_of(ahead.x, ahead.y) - rank_of(ahead.base.x, ahead.base.y);
        closest = ratio > closest ? ratio : closest;
    }
    bool is_quiet = closest < -2 * RANK_OCTAVE;
    if (is_quiet)
        *walker = ahead;
    return is_quiet;
}

/* The rank below which a rebased z goes back to leaping, or is too tiny for a stride. */
KERNEL_FN int32_t stride_gate(const struct scene *scene, struct wide c)
{
    struct track critical = reference_track(&scene->reference, ORBIT_CRITICAL);
    const struct leap *leap = &critical.leaps[critical.shape.gate];
    bool may_leap =
        scene->formula.shortcuts && c.exponent < leap->c_below && leap->w_below > 2 * TINY_EXPONENT;
    return rank_of(power_of_two(may_leap ? leap->w_below / 2 : TINY_EXPONENT), 0);
}

/* Iterates until a point needs follower_arrive, or the round is over. */
KERNEL_FN enum fate stride(const struct scene *scene, struct perturb_state *state,
                           struct wide wide_c, bool wants_slope)
{
    struct track track = follower_track(scene, state);
    uint64_t allowed = scene->formula.iterations - state->count;
    uint32_t most = wants_slope ? STRIDE_STEPS_WITH_SLOPE : STRIDE_STEPS;
    uint32_t steps = allowed < most ? (uint32_t)allowed : most, left = steps;
    int32_t gate = state->on_anchor || state->renews_seen ? INT32_MAX : stride_gate(scene, wide_c);
    double brink = scene->formula.bailout_squared * (1 - BRINK), seen_x = wide_at(state->seen, 0).x;

    struct wide z = wide_at(state->z, 0), plain_c = wide_at(wide_c, 0);
    struct wide unit = follower_addend(scene, 1, 0);
    struct wide slope = wide_add(state->slope, wide_of(0, 0, unit.exponent));
    struct addends c = { plain_c.x, plain_c.y, wide_at(unit, slope.exponent).x };
    struct walker walker = { track.points[state->index], z.x, z.y, slope.x, slope.y, state->index };

    /* Just after a rebase z is as large as Z, so batches start a little way along the orbit. */
    uint32_t calm = track.shape.calm, starts = calm > 2 * BATCH_STEPS ? calm - 2 * BATCH_STEPS : 0;
    while (left) {
        if (left >= BATCH_STEPS && walker.index - BATCH_STEPS < starts &&
            walker_try_batch(&walker, track.points, c, wants_slope)) {
            left -= BATCH_STEPS;
            continue;
        }
        for (int step = 0; step < BATCH_STEPS && left; step++) {
            walker_step(&walker, track.points[walker.index + 1], c, wants_slope);
            double x = walker.base.x + walker.x, y = walker.base.y + walker.y;
            int32_t rank = rank_of(x, y);
            bool rebases = should_rebase(rank, rank_of(walker.x, walker.y)) ||
                           walker.index == track.shape.length;
            if (--left == 0 || !(fma(x, x, y * y) < brink) ||
                (rebases && (rank < gate || x == seen_x))) {
                steps -= left;
                left = 0;
            } else if (rebases) {
                walker.x = x, walker.y = y;
                walker.base.x = walker.base.y = 0;
                walker.index = 0;
            }
        }
    }
    state->z = wide_normal(wide_of(walker.x, walker.y, 0));
    if (wants_slope)
        state->slope = wide_normal(wide_of(walker.slope_x, walker.slope_y, slope.exponent));
    state->count += steps;
    state->index = walker.index;
    enum fate fate = follower_arrive(scene, &track, state);

    /* As in the loop, or a cycle would round differently each time that a round ends in it. */
    z = wide_at(state->z, 0);
    state->leaping = state->leaping && rank_of(z.x, z.y) < stride_gate(scene, wide_c);
    return fate;
}
