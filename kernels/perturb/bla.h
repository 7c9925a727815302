/* A sample's moves in wide numbers, while its offset is small. */
#pragma once

#include "kernels/perturb/state.h"

KERNEL_FN bool leap_holds(const struct bla_step *leap, struct floatexp w, struct floatexp c,
                          uint64_t steps_left)
{
    return w.exponent < leap->w_below && c.exponent < leap->c_below && leap->length <= steps_left;
}

/* Moves to the longest leap from here that holds, or down to the point if none does. */
KERNEL_FN void leap_choose(const struct bla_step *leaps, struct perturb_state *state,
                           struct floatexp w, struct floatexp c, uint64_t steps_left)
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
KERNEL_FN enum fate leap_once(const struct scene *scene, struct perturb_state *state,
                              struct floatexp c, bool wants_derivative)
{
    struct reference_orbit track = follower_track(scene, state);
    struct floatexp base = follower_base(&track, state), z = state->z;
    struct floatexp w = floatexp_multiply(floatexp_add(floatexp_twice(base), z), z);
    struct floatexp a = floatexp_of(1, 0, 0), b = a;
    uint32_t length = 1;
    if (state->leaping)
        leap_choose(track.bla, state, w, c, scene->iteration.limit - state->count);
    if (state->leaping) {
        const struct bla_step *leap = &track.bla[state->index];
        a = leap->a, b = leap->b, length = leap->length;
    }
    state->z = floatexp_multiply_add(a, w, floatexp_multiply(b, c));
    if (wants_derivative) {
        struct floatexp turned =
            floatexp_multiply(floatexp_twice(floatexp_add(base, z)), state->derivative);
        b.exponent += scene->camera.exponent;
        state->derivative =
            floatexp_multiply_add(a, turned, scene->iteration.is_julia ? floatexp_zero() : b);
    }
    state->count += length;
    state->index++;
    return follower_arrive(scene, &track, state);
}
