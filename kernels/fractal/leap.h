/* A sample's moves in wide numbers, while its offset is small. */
#pragma once

#include "kernels/fractal/follower.h"

KERNEL_FN bool leap_holds(const struct leap *leap, struct wide w, struct wide c,
                          uint64_t steps_left)
{
    return w.exponent < leap->w_below && c.exponent < leap->c_below && leap->length <= steps_left;
}

/* Moves to the longest leap from here that holds, or down to the point if none does. */
KERNEL_FN void leap_choose(const struct leap *leaps, struct perturb_state *state, struct wide w,
                           struct wide c, uint64_t steps_left)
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
KERNEL_FN enum fate leap_once(const struct scene *scene, struct perturb_state *state, struct wide c,
                              bool wants_slope)
{
    struct track track = follower_track(scene, state);
    struct wide base = follower_base(&track, state), z = state->z;
    struct wide w = wide_multiply(wide_add(wide_twice(base), z), z);
    struct wide a = wide_of(1, 0, 0), b = a;
    uint32_t length = 1;
    if (state->leaping)
        leap_choose(track.leaps, state, w, c, scene->formula.iterations - state->count);
    if (state->leaping) {
        const struct leap *leap = &track.leaps[state->index];
        a = leap->a, b = leap->b, length = leap->length;
    }
    state->z = wide_multiply_add(a, w, wide_multiply(b, c));
    if (wants_slope) {
        struct wide turned = wide_multiply(wide_twice(wide_add(base, z)), state->slope);
        b.exponent += scene->grid.exponent;
        state->slope = wide_multiply_add(a, turned, scene->formula.is_julia ? wide_zero() : b);
    }
    state->count += length;
    state->index++;
    return follower_arrive(scene, &track, state);
}
