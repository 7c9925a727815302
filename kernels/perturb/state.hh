/* A sample as an offset z from a reference orbit Z, and what becomes of it at each point.
 *
 * Rebasing (Zhuoran, 2021): when Z + z comes about as near to 0 as to Z, the next step would cancel
 * most of z's digits. The sample then takes Z + z as its offset from the start of the critical
 * orbit, Z₀ = 0, and does the same where the reference ends. So one reference serves every sample,
 * and there are no glitches to detect. */
#pragma once

#include "kernels/fractal/scene.h"
#include "kernels/perturb/orbit.hh"

enum fate : uint8_t { FATE_OPEN, FATE_ESCAPED, FATE_INSIDE };

/* What a sample remembers for the steps of one formula alone. */
template <typename formula> struct perturb_history {
    static constexpr int32_t gate = -FLOATEXP_RANGE;
};

template <typename formula> struct perturb_state {
    using real = typename formula::real;
    typename formula::extended z;
    typename formula::extended_jacobian dz; /* as in struct escape */
    typename formula::extended checkpoint;  /* z after an earlier rebase, to find a cycle by */
    complex<real> offset;                   /* from the anchor, over 2^camera.exponent */
    uint64_t count;
    uint32_t index; /* of a BLA step if `in_bla`, else of a point */
    uint32_t rounds;
    uint8_t orbit; /* which of the reference's */
    bool in_bla;
    bool renews_checkpoint;
    enum fate fate;
    perturb_history<formula> history;

    KERNEL_METHOD orbit_tables_of<formula> tables(const struct scene &scene) const
    {
        /* Constant indices keep a GPU's parameters out of its local memory. */
        if (formula::HAS_ONE_PHASE)
            return orbit == ORBIT_JULIA_ANCHOR
                       ? orbit_tables_of<formula>(scene.reference, ORBIT_JULIA_ANCHOR)
                       : orbit_tables_of<formula>(scene.reference, ORBIT_CRITICAL);
        return { scene.reference, orbit };
    }

    /* Z. */
    KERNEL_METHOD auto base(const orbit_tables_of<formula> &its) const
    {
        return in_bla ? its.bla[index].start : its.point(index);
    }
};

/* What each step adds for this offset from the anchor: nothing in a Julia set. */
template <typename real>
KERNEL_FN floatexp_t<real> addend_of(const struct scene &scene, complex<real> offset)
{
    return scene.iteration.is_julia ? floatexp_t<real>{ 0, 0, -FLOATEXP_RANGE }
                                    : floatexp_normal(with_exponent(offset, scene.camera.exponent));
}

/* By magnitude keys. Precision needs a rebase where |Z + z| < |z|. Near 0, where BLA can take over
 * afterwards, |Z + z| < 2|z| is enough. Elsewhere that would hold some orbits at the reference's
 * start, where every step is tested. `plain_position` is the key of Z + z at exponent 0. */
template <typename real, typename key>
KERNEL_FN auto should_rebase(key position, key z, key plain_position)
{
    return (position < z) |
           ((position - number<real>::KEY_OCTAVE < z) & (plain_position < key_of_power<real>(-2)));
}

/* On the brink, the sign of |Z + z|² − bailout² = (|Z|² − bailout²) + 2·Re(Z·z̄) + |z|² decides,
 * however small z is. The host has kept the first term. */
template <typename formula, typename real = typename formula::real>
KERNEL_FN bool has_escaped(const orbit_tables_of<formula> &orbit,
                           const perturb_state<formula> &state, floatexp_t<real> base, real norm,
                           real bailout_squared)
{
    using extended = floatexp_t<real>;
    if (norm < bailout_squared * (1 - number<real>::BRINK))
        return false;
    if (!(norm <= bailout_squared * (1 + number<real>::BRINK)))
        return true;
    const struct floatexp *gap =
        orbit.extended_at(state.in_bla ? orbit.start_of(state.index) : state.index);
    if (!gap || base.exponent <= TINY_EXPONENT)
        return norm > bailout_squared;
    extended z = state.z;
    extended outward = floatexp_normal(
        extended{ fma(base.x, z.x, base.y * z.y), 0, base.exponent + z.exponent + 1 });
    extended linear = floatexp_normal(floatexp_add(rounded_to<real>(*gap), outward));
    return floatexp_add(linear, extended{ floatexp_norm(z), 0, 2 * z.exponent }).x > 0;
}

/* A sample whose z has the very bits that it had after an earlier rebase is periodic in this
 * arithmetic, and is taken to be inside. A tolerance would call slow escapers interior. */
template <typename formula>
KERNEL_FN enum fate rebase(const struct scene &scene, const orbit_tables_of<formula> &orbit,
                           perturb_state<formula> &state, typename formula::extended position)
{
    auto z = state.z = floatexp_normal(position), checkpoint = state.checkpoint;
    int critical = formula(scene.iteration, state.count).critical_orbit();
    state.index = state.in_bla && state.orbit == critical ? orbit.bla[state.index].first : 0;
    state.in_bla = scene.iteration.shortcuts;
    state.orbit = critical;
    if (state.renews_checkpoint)
        state.checkpoint = z;
    state.renews_checkpoint = false;
    bool returned = z.x == checkpoint.x && z.y == checkpoint.y && z.exponent == checkpoint.exponent;
    return returned ? FATE_INSIDE : FATE_OPEN;
}

/* Judges the point that a sample has reached. */
template <typename formula>
KERNEL_FN enum fate arrive(const struct scene &scene, const orbit_tables_of<formula> &orbit,
                           perturb_state<formula> &state)
{
    using real = typename formula::real;
    auto base = state.base(orbit), position = floatexp_add(base, state.z);
    if (position.exponent >= -2 && has_escaped(orbit, state, base, norm(plain_of(position)),
                                               (real)scene.iteration.bailout_squared))
        return FATE_ESCAPED;
    auto z = floatexp_at(state.z, position.exponent);
    bool at_end =
        state.in_bla ? orbit.bla[state.index].length == 0 : state.index == orbit.shape.length;
    return at_end || should_rebase<real>(magnitude_key(position.x, position.y),
                                         magnitude_key(z.x, z.y), magnitude_key(plain_of(position)))
               ? rebase(scene, orbit, state, position)
               : FATE_OPEN;
}
