/* A sample that follows a reference orbit Z at an offset z, and what becomes of it at each point.
 *
 * When it comes about as near to 0 as to the reference, or the reference ends, it rebases: Z + z
 * becomes its offset from the start of the critical orbit. So one reference serves every sample. */
#pragma once

#include "kernels/fractal/scene.h"

/* A norm this close to bailout², relatively, may have been rounded to the wrong side of it. */
#define BRINK 0x1p-40

struct perturb_state {
    struct wide z;
    struct wide slope; /* as in struct escape */
    struct wide seen;  /* z after an earlier rebase: to meet it again is to be on a cycle */
    double x, y;       /* the sample's offset from the anchor, over 2^grid.exponent */
    uint64_t count;
    uint32_t index; /* of a leap if `leaping`, else of a point */
    uint32_t rounds;
    bool leaping;
    bool on_anchor; /* on ORBIT_JULIA_ANCHOR */
    bool renews_seen;
};

enum fate { FATE_OPEN, FATE_ESCAPED, FATE_INSIDE };

KERNEL_FN struct track follower_track(const struct scene *scene, const struct perturb_state *state)
{
    return state->on_anchor ? reference_track(&scene->reference, ORBIT_JULIA_ANCHOR)
                            : reference_track(&scene->reference, ORBIT_CRITICAL);
}

KERNEL_FN struct wide follower_base(const struct track *track, const struct perturb_state *state)
{
    return state->leaping ? track->leaps[state->index].start : track_point(track, state->index);
}

/* A value that each step adds, which for a Julia set is none. */
KERNEL_FN struct wide follower_addend(const struct scene *scene, double x, double y)
{
    return scene->formula.is_julia ? wide_zero() : wide_normal(wide_of(x, y, scene->grid.exponent));
}

KERNEL_FN bool should_rebase(int32_t position_rank, int32_t z_rank)
{
    return position_rank - RANK_OCTAVE < z_rank;
}

/* On the brink, the sign of (|Z|² - bailout²) + Re((2Z + z)·z̄) decides, however small z is. */
KERNEL_FN bool follower_has_escaped(const struct track *track, const struct perturb_state *state,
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

KERNEL_FN enum fate follower_rebase(const struct scene *scene, const struct track *track,
                                    struct perturb_state *state, struct wide position)
{
    struct wide z = state->z = wide_normal(position), seen = state->seen;
    state->index = state->leaping && !state->on_anchor ? track->leaps[state->index].first : 0;
    state->leaping = scene->formula.shortcuts;
    state->on_anchor = false;
    if (state->renews_seen)
        state->seen = z;
    state->renews_seen = false;
    return z.x == seen.x && z.y == seen.y && z.exponent == seen.exponent ? FATE_INSIDE : FATE_OPEN;
}

/* Judges the point that a move has reached. */
KERNEL_FN enum fate follower_arrive(const struct scene *scene, const struct track *track,
                                    struct perturb_state *state)
{
    struct wide base = follower_base(track, state), position = wide_add(base, state->z);
    if (position.exponent >= -2 &&
        follower_has_escaped(track, state, base, wide_norm(wide_at(position, 0)),
                             scene->formula.bailout_squared))
        return FATE_ESCAPED;
    struct wide z = wide_at(state->z, position.exponent);
    bool at_end = state->leaping ? track->leaps[state->index].length == 0
                                 : state->index == track->shape.length;
    return at_end || should_rebase(rank_of(position.x, position.y), rank_of(z.x, z.y))
               ? follower_rebase(scene, track, state, position)
               : FATE_OPEN;
}
