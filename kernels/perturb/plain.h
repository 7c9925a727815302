/* A sample's moves in plain doubles, from point to point, once no leap holds. */
#pragma once

#include "kernels/perturb/state.h"

#define STRIDE_STEPS 1024
#define STRIDE_STEPS_WITH_SLOPE 256 /* few enough that its mantissa cannot overflow */
#define BATCH_STEPS 8

struct walker {
    struct orbit_point base;
    double x, y; /* z */
    double dx, dy;
    uint32_t index;
};

/* What each step adds to z and to the derivative. */
struct addends {
    double x, y, unit;
};

KERNEL_FN void walker_step(struct walker *walker, struct orbit_point next, struct addends c,
                           bool wants_derivative)
{
    double x = walker->x, y = walker->y;
    double sum_x = fma(2.0, walker->base.x, x), sum_y = fma(2.0, walker->base.y, y);
    if (wants_derivative) {
        double twice_x = sum_x + x, twice_y = sum_y + y, dx = walker->dx;
        walker->dx = fma(twice_x, dx, fma(-twice_y, walker->dy, c.unit));
        walker->dy = fma(twice_x, walker->dy, twice_y * dx);
    }
    walker->x = fma(sum_x, x, fma(-sum_y, y, c.x));
    walker->y = fma(sum_x, y, fma(sum_y, x, c.y));
    walker->base = next;
    walker->index++;
}

/* Most steps leave z well short of Z, where it can neither rebase nor, on the orbit's calm part,
 * escape. This takes a batch of them with no branch, and takes it back if it was not so. */
KERNEL_FN bool walker_try_batch(struct walker *walker, const struct orbit_point *points,
                                struct addends c, bool wants_derivative)
{
    struct walker ahead = *walker;
    const struct orbit_point *next = points + walker->index + 1;
    int32_t closest = INT32_MIN;
    for (int step = 0; step < BATCH_STEPS; step++) {
        walker_step(&ahead, next[step], c, wants_derivative);
        int32_t ratio = magnitude_key(ahead.x, ahead.y) - magnitude_key(ahead.base.x, ahead.base.y);
        closest = ratio > closest ? ratio : closest;
    }
    bool is_quiet = closest < -2 * KEY_OCTAVE;
    if (is_quiet)
        *walker = ahead;
    return is_quiet;
}

/* The rank below which a rebased z goes back to leaping, or is too tiny for a stride. */
KERNEL_FN int32_t stride_gate(const struct scene *scene, struct floatexp c)
{
    struct reference_orbit critical = reference_orbit_of(&scene->reference, ORBIT_CRITICAL);
    const struct bla_step *leap = &critical.bla[critical.shape.gate];
    bool may_leap = scene->iteration.shortcuts && c.exponent < leap->c_below &&
                    leap->w_below > 2 * TINY_EXPONENT;
    return magnitude_key(power_of_two(may_leap ? leap->w_below / 2 : TINY_EXPONENT), 0);
}

/* Iterates until a point needs follower_arrive, or the round is over. */
KERNEL_FN enum fate stride(const struct scene *scene, struct perturb_state *state,
                           struct floatexp c_extended, bool wants_derivative)
{
    struct reference_orbit track = follower_track(scene, state);
    uint64_t allowed = scene->iteration.limit - state->count;
    uint32_t most = wants_derivative ? STRIDE_STEPS_WITH_SLOPE : STRIDE_STEPS;
    uint32_t steps = allowed < most ? (uint32_t)allowed : most, left = steps;
    int32_t gate =
        state->on_anchor || state->renews_seen ? INT32_MAX : stride_gate(scene, c_extended);
    double brink = scene->iteration.bailout_squared * (1 - BRINK),
           seen_x = floatexp_at(state->seen, 0).x;

    struct floatexp z = floatexp_at(state->z, 0), plain_c = floatexp_at(c_extended, 0);
    struct floatexp unit = follower_addend(scene, 1, 0);
    struct floatexp derivative = floatexp_add(state->derivative, floatexp_of(0, 0, unit.exponent));
    struct addends c = { plain_c.x, plain_c.y, floatexp_at(unit, derivative.exponent).x };
    struct walker walker = {
        track.points[state->index], z.x, z.y, derivative.x, derivative.y, state->index
    };

    /* Just after a rebase z is as large as Z, so batches start a little way along the orbit. */
    uint32_t calm = track.shape.calm, starts = calm > 2 * BATCH_STEPS ? calm - 2 * BATCH_STEPS : 0;
    while (left) {
        if (left >= BATCH_STEPS && walker.index - BATCH_STEPS < starts &&
            walker_try_batch(&walker, track.points, c, wants_derivative)) {
            left -= BATCH_STEPS;
            continue;
        }
        for (int step = 0; step < BATCH_STEPS && left; step++) {
            walker_step(&walker, track.points[walker.index + 1], c, wants_derivative);
            double x = walker.base.x + walker.x, y = walker.base.y + walker.y;
            int32_t rank = magnitude_key(x, y);
            bool rebases = should_rebase(rank, magnitude_key(walker.x, walker.y)) ||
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
    state->z = floatexp_normal(floatexp_of(walker.x, walker.y, 0));
    if (wants_derivative)
        state->derivative = floatexp_normal(floatexp_of(walker.dx, walker.dy, derivative.exponent));
    state->count += steps;
    state->index = walker.index;
    enum fate fate = follower_arrive(scene, &track, state);

    /* As in the loop, or a cycle would round differently each time that a round ends in it. */
    z = floatexp_at(state->z, 0);
    state->leaping = state->leaping && magnitude_key(z.x, z.y) < stride_gate(scene, c_extended);
    return fate;
}
