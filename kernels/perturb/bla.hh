/* A sample's steps in floatexp, while its offset is small.
 *
 * Bivariate linear approximation, BLA (Zhuoran, 2021; Claude Heiland-Allen, 2022): while z is small
 * beside Z, a step is linear in z and c, and so is a run of them. As in Imagina's LA, each run
 * begins with one exact step, so that it can start where Z is near 0. bla_merge.hh derives the
 * coefficients and their validity radii. */
#pragma once

#include "kernels/perturb/state.hh"

/* What a step is tried with. */
struct bla_demand {
    int32_t w_exponent, c_exponent;
    uint64_t most_iterations;
};

KERNEL_FN bool is_valid(const struct bla_node &step, struct bla_demand demand)
{
    return demand.w_exponent < step.w_radius && demand.c_exponent < step.c_radius &&
           step.length <= demand.most_iterations;
}

/* Moves to the longest valid step from here, or down to the point if there is none. */
template <typename formula>
KERNEL_FN void bla_choose(const bla_step<formula> *steps, perturb_state<formula> &state,
                          struct bla_demand demand)
{
    uint32_t index = state.index;
    if (is_valid(steps[index], demand)) {
        while (steps[index].longer && is_valid(steps[steps[index].longer], demand))
            index = steps[index].longer;
    } else {
        do {
            state.in_bla = steps[index].first != 0;
            index = steps[index].shorter;
        } while (state.in_bla && !is_valid(steps[index], demand));
    }
    state.index = index;
}

/* Turns the coefficient of w into those of this w, and of its derivative. */
template <bool wants_derivative, typename formula, typename extended>
KERNEL_FN void apply_series(const bla_step<formula> &step, extended w, extended *a, extended *by_w)
{
    complex<typename formula::real> factor, derivative;
    step.series.template evaluate<wants_derivative>(mantissa_of(floatexp_at(w, step.w_radius)),
                                                    &factor, &derivative);
    *by_w = floatexp_multiply(*a, with_exponent(derivative, 0));
    *a = floatexp_multiply(*a, with_exponent(factor, 0));
}

/* No BLA step may pass this count. */
KERNEL_FN uint64_t last_count(const struct iteration &iteration)
{
    return keeps_undecided(&iteration) ? iteration.horizon : iteration.limit;
}

/* One BLA step, or one iteration if none is valid. */
template <bool wants_derivative, typename formula>
KERNEL_FN enum fate extended_step(const struct scene &scene, perturb_state<formula> &state,
                                  typename formula::extended c)
{
    using real = typename formula::real;
    auto orbit = state.tables(scene);
    formula f(scene.iteration, state.count);
    f.follow(orbit, state.index, state.in_bla);
    auto base = state.base(orbit), z = state.z, w = floatexp_normal(f.perturb(base, z));
    auto a = with_exponent(formula::times_identity(real(1)), 0), b = a;
    uint32_t length = 1;
    if (state.in_bla)
        bla_choose(orbit.bla, state,
                   { w.exponent, c.exponent, last_count(scene.iteration) - state.count });
    if (state.in_bla) {
        const bla_step<formula> &step = orbit.bla[state.index];
        a = step.a, b = step.b, length = step.length;
    }
    auto by_w = a;
    if constexpr (formula::SERIES_TERMS > 1)
        if (state.in_bla && w.exponent >= orbit.bla[state.index].linear_radius)
            apply_series<wants_derivative>(orbit.bla[state.index], w, &a, &by_w);
    state.z = floatexp_multiply_add(a, w, floatexp_multiply(b, c));
    if (wants_derivative) {
        /* dz ← a·f′(Z + z)·dz + b, in units of the camera's. */
        auto dw = floatexp_multiply(f.jacobian_at(base, z), state.dz);
        b.exponent += scene.camera.exponent;
        auto none = with_exponent(formula::times_identity(real(0)), -FLOATEXP_RANGE);
        state.dz = floatexp_multiply_add(by_w, dw, scene.iteration.is_julia ? none : b);
    }
    state.count += length;
    state.index++;
    return arrive(scene, orbit, state);
}
