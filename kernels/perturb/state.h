/* A sample that follows a reference orbit Z at an offset z, and what becomes of it at each point.
 *
 * When it comes about as near to 0 as to the reference, or the reference ends, it rebases: Z + z
 * becomes its offset from the start of the critical orbit. So one reference serves every sample. */
#pragma once

#include "kernels/fractal/scene.h"

/* A norm this close to bailout², relatively, may have been rounded to the wrong side of it. */
#define BRINK 0x1p-40

struct perturb_state {
    struct floatexp z;
    struct floatexp derivative; /* as in struct escape */
    struct floatexp seen; /* z after an earlier rebase: to meet it again is to be on a cycle */
    double x, y;          /* the sample's offset from the anchor, over 2^camera.exponent */
    uint64_t count;
    uint32_t index; /* of a leap if `leaping`, else of a point */
    uint32_t rounds;
    bool leaping;
    bool on_anchor; /* on ORBIT_JULIA_ANCHOR */
    bool renews_seen;
};

enum fate { FATE_OPEN, FATE_ESCAPED, FATE_INSIDE };

KERNEL_FN struct reference_orbit follower_track(const struct scene *scene,
                                                const struct perturb_state *state)
{
    return state->on_anchor ? reference_orbit_of(&scene->reference, ORBIT_JULIA_ANCHOR)
                            : reference_orbit_of(&scene->reference, ORBIT_CRITICAL);
}

KERNEL_FN struct floatexp follower_base(const struct reference_orbit *track,
                                        const struct perturb_state *state)
{
    return state->leaping ? track->bla[state->index].start : orbit_point_at(track, state->index);
}

/* A value that each step adds, which for a Julia set is none. */
KERNEL_FN struct floatexp follower_addend(const struct scene *scene, double x, double y)
{
    return scene->iteration.is_julia ? floatexp_zero()
                                     : floatexp_normal(floatexp_of(x, y, scene->camera.exponent));
}

KERNEL_FN bool should_rebase(int32_t position_rank, int32_t z_rank)
{
    return position_rank - KEY_OCTAVE < z_rank;
}

/* On the brink, the sign of (|Z|² - bailout²) + Re((2Z + z)·z̄) decides, however small z is. */
KERNEL_FN bool follower_has_escaped(const struct reference_orbit *track,
                                    const struct perturb_state *state, struct floatexp base,
                                    double norm, double bailout_squared)
{
    if (norm < bailout_squared * (1 - BRINK))
        return false;
    if (!(norm <= bailout_squared * (1 + BRINK)))
        return true;
    const struct floatexp *gap = orbit_extended_point(
        track, state->leaping ? orbit_bla_start(track, state->index) : state->index);
    if (!gap || base.exponent < TINY_EXPONENT)
        return norm > bailout_squared;
    struct floatexp z = state->z;
    struct floatexp outward = floatexp_normal(
        floatexp_of(fma(base.x, z.x, base.y * z.y), 0, base.exponent + z.exponent + 1));
    struct floatexp linear = floatexp_normal(floatexp_add(*gap, outward));
    return floatexp_add(linear, floatexp_of(floatexp_norm(z), 0, 2 * z.exponent)).x > 0;
}

KERNEL_FN enum fate follower_rebase(const struct scene *scene, const struct reference_orbit *track,
                                    struct perturb_state *state, struct floatexp position)
{
    struct floatexp z = state->z = floatexp_normal(position), seen = state->seen;
    state->index = state->leaping && !state->on_anchor ? track->bla[state->index].first : 0;
    state->leaping = scene->iteration.shortcuts;
    state->on_anchor = false;
    if (state->renews_seen)
        state->seen = z;
    state->renews_seen = false;
    return z.x == seen.x && z.y == seen.y && z.exponent == seen.exponent ? FATE_INSIDE : FATE_OPEN;
}

/* Judges the point that a move has reached. */
KERNEL_FN enum fate follower_arrive(const struct scene *scene, const struct reference_orbit *track,
                                    struct perturb_state *state)
{
    struct floatexp base = follower_base(track, state), position = floatexp_add(base, state->z);
    if (position.exponent >= -2 &&
        follower_has_escaped(track, state, base, floatexp_norm(floatexp_at(position, 0)),
                             scene->iteration.bailout_squared))
        return FATE_ESCAPED;
    struct floatexp z = floatexp_at(state->z, position.exponent);
    bool at_end =
        state->leaping ? track->bla[state->index].length == 0 : state->index == track->shape.length;
    return at_end || should_rebase(magnitude_key(position.x, position.y), magnitude_key(z.x, z.y))
               ? follower_rebase(scene, track, state, position)
               : FATE_OPEN;
}
