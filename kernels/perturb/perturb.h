/* Perturbation: a sample is an offset from a reference orbit, z ← (2Z + z)·z + c. It leaps over the
 * orbit while z is small, and strides along it afterwards. */
#pragma once

#include "kernels/perturb/bla.h"
#include "kernels/perturb/plain.h"

#define LEAPS_A_ROUND 64

/* (x, y)·2^camera.exponent is the sample's offset from the anchor. */
KERNEL_FN void perturb_start(const struct scene *scene, struct perturb_state *state, double x,
                             double y)
{
    bool is_julia = scene->iteration.is_julia;
    state->z =
        is_julia ? floatexp_normal(floatexp_of(x, y, scene->camera.exponent)) : floatexp_zero();
    state->derivative = is_julia ? floatexp_of(1, 0, scene->camera.exponent) : floatexp_zero();
    state->seen = floatexp_of(NAN, NAN, 0);
    state->x = x;
    state->y = y;
    state->count = 0;
    state->index = 0;
    state->rounds = 0;
    state->leaping = scene->iteration.shortcuts;
    state->on_anchor = is_julia;
    state->renews_seen = false;
}

/* Z + z. */
KERNEL_FN struct floatexp perturb_position(const struct scene *scene,
                                           const struct perturb_state *state)
{
    struct reference_orbit track = follower_track(scene, state);
    return floatexp_add(follower_base(&track, state), state->z);
}

KERNEL_FN bool perturb_needs_range(const struct perturb_state *state)
{
    return state->leaping || state->z.exponent < TINY_EXPONENT;
}

/* Brent's method: the waits between renewals double, so a cycle of any length is found. */
KERNEL_FN void perturb_end_round(const struct scene *scene, struct perturb_state *state)
{
    uint32_t before = state->rounds++;
    state->renews_seen |= scene->iteration.shortcuts && before && !(before & state->rounds);
}

/* A bounded round of work. True when the sample has ended, and `escape` says how. */
KERNEL_FN bool perturb_advance(const struct scene *scene, struct perturb_state *state,
                               struct escape *escape, bool wants_derivative)
{
    uint64_t limit = scene->iteration.limit;
    struct floatexp c = follower_addend(scene, state->x, state->y);
    enum fate fate = scene->reference.axis_is_inside && state->y == 0 ? FATE_INSIDE : FATE_OPEN;
    for (int leaps = 0; leaps < LEAPS_A_ROUND && fate == FATE_OPEN && state->count < limit &&
                        perturb_needs_range(state);
         leaps++)
        fate = leap_once(scene, state, c, wants_derivative);
    if (fate == FATE_OPEN && state->count < limit && !perturb_needs_range(state))
        fate = stride(scene, state, c, wants_derivative);

    if (fate == FATE_OPEN && state->count < limit) {
        perturb_end_round(scene, state);
        return false;
    }
    struct floatexp position = floatexp_at(perturb_position(scene, state), 0);
    struct floatexp derivative = floatexp_at(state->derivative, 0);
    escape->count = fate == FATE_ESCAPED ? state->count : 0;
    escape->x = position.x;
    escape->y = position.y;
    escape->dx = derivative.x;
    escape->dy = derivative.y;
    escape->undecided = fate == FATE_OPEN;
    return true;
}
