/* A sample's steps with mixed terms, and across the jumps of its reference.
 *
 * Where the reference jumps a circuit (daemon/reference/jumper.c), it has no points for a sample to
 * follow. But that circuit is the orbit's own start, with w = Z² in place of 0. So if T(w, c) is
 * the step of mixed_series.hh over that start, a sample goes on with
 *
 *     z ← T(Z² + w, c) − T(Z², 0)
 *       = a·w·secant + c·(b·H + a·(Z² + w)·G / 2^c_radius).
 *
 * An ordinary step is the same with 0 for Z². The reference jumps only where Z² is within half of
 * T's radius. So a sample that is outside it has |w| > |Z²|, or a c that does as much, and it can
 * rebase with no loss of precision. */
#pragma once

#include "kernels/perturb/bla.hh"
#include "kernels/perturb/mixed_series.hh"

/* For circuit.hh. */
template <typename real> struct perturb_history<mixed_quadratic<real>> {
    uint64_t pace; /* the most iterations that BLA has covered in a round, fading with each since */
    uint32_t circuits; /* a bit for each that it can go round, from shape.circuits on */
    int32_t gate;      /* the exponent below which a rebased z leaves plain steps for those */
};

template <typename real>
KERNEL_FN bool is_valid(const bla_step<mixed_quadratic<real>> &step, struct bla_demand demand)
{
    return demand.w_exponent < step.w_radius && demand.c_exponent < step.c_radius &&
           step.iterations <= demand.most_iterations;
}

KERNEL_FN struct orbit_jump jump_at(const struct scene &scene, uint32_t index)
{
    const void *jumps = scene.reference.tables[ORBIT_CRITICAL * ORBIT_TABLES + ORBIT_JUMPS];
    return jumps ? ((const struct orbit_jump *)jumps)[index] : orbit_jump{ 0, { UINT32_MAX } };
}

/* How far a sample that is not in BLA can follow the points. */
template <typename formula>
KERNEL_FN uint32_t steps_to_jump(const struct scene &, const perturb_state<formula> &)
{
    return UINT32_MAX;
}

template <typename real>
KERNEL_FN uint32_t steps_to_jump(const struct scene &scene,
                                 const perturb_state<mixed_quadratic<real>> &state)
{
    struct orbit_jump jump = jump_at(scene, state.index);
    return jump.circuit ? 0 : jump.steps_to_jump;
}

/* A step gives z = a·w + b·c, whose derivatives are by_w and by_c. */
template <typename real> struct step_factors {
    floatexp_t<real> a, b, by_w, by_c;
};

template <typename extended, typename real> KERNEL_FN extended times(extended a, complex<real> b)
{
    return floatexp_multiply(a, with_exponent(b, 0));
}

/* For a jump, `square` is Z², and `sum` is Z² + w. Otherwise `sum` is w. */
template <typename real, typename extended = floatexp_t<real>>
KERNEL_FN step_factors<real> factors_of(const bla_step<mixed_quadratic<real>> &step, bool is_jump,
                                        extended square, extended sum, extended c)
{
    complex<real> u = mantissa_of(floatexp_at(sum, step.w_radius)), factor = { 1, 0 };
    complex<real> slope = factor;
    if (is_jump || sum.exponent >= step.linear_radius) {
        horner<real> first = step.column(0, u);
        factor =
            is_jump ? step.secant(u, mantissa_of(floatexp_at(square, step.w_radius))) : first.value;
        slope = first.slope(u);
    }
    extended b = step.b, by_c = b;

    /* In a jump, Z²·G is of the first order in c, so it needs one more column. */
    int32_t fall = clamp_exponent(step.c_scale - c.exponent, 0, step.bits);
    if (is_jump || fall < step.bits) {
        complex<real> v = mantissa_of(floatexp_at(c, step.c_radius));
        terms_in_c<real> sums = step.columns(u, v, fall, is_jump ? fall : 0);
        extended mixed = floatexp_multiply(step.a, sum);
        mixed.exponent -= step.c_radius;
        by_c = floatexp_add(times(b, sums.h.slope(v)), times(mixed, sums.g.slope(v)));
        b = floatexp_add(times(b, sums.h.value), times(mixed, sums.g.value));
        slope = multiply_add(sums.by_u, v, slope);
    }
    return { times(step.a, factor), b, times(step.a, slope), by_c };
}

/* One BLA step, or else one jump or iteration. */
template <bool wants_derivative, typename real>
KERNEL_FN enum fate extended_step(const struct scene &scene,
                                  perturb_state<mixed_quadratic<real>> &state,
                                  typename mixed_quadratic<real>::extended c)
{
    auto orbit = state.tables(scene);
    const quadratic<real> f(scene.iteration, state.count);
    auto base = state.base(orbit), z = state.z, w = floatexp_normal(f.perturb(base, z));
    struct bla_demand demand = { w.exponent, c.exponent,
                                 last_count(scene.iteration) - state.count };
    struct orbit_jump jump = state.in_bla ? orbit_jump{} : jump_at(scene, state.index);
    if (jump.circuit && jump.bla_step)
        state.in_bla = true, state.index = jump.bla_step;
    if (state.in_bla)
        bla_choose(orbit.bla, state, demand);

    uint32_t index = state.in_bla ? state.index : jump_at(scene, state.index).circuit;
    bool is_jump = !state.in_bla && index;
    auto square = floatexp_multiply(base, base), sum = w;
    if (is_jump) {
        sum = floatexp_normal(floatexp_add(square, w));
        demand.w_exponent = sum.exponent;
        if (!is_valid(orbit.bla[index], demand))
            return rebase(scene, orbit, state, floatexp_add(base, z));
    }

    auto one = with_exponent(complex<real>{ 1, 0 }, 0);
    step_factors<real> factors = { one, one, one, one };
    uint64_t iterations = 1;
    if (state.in_bla || is_jump) {
        factors = factors_of(orbit.bla[index], is_jump, square, sum, c);
        iterations = orbit.bla[index].iterations;
    }
    state.z = floatexp_multiply_add(factors.a, w, floatexp_multiply(factors.b, c));
    if (wants_derivative) {
        factors.by_c.exponent += scene.camera.exponent;
        state.dz = floatexp_multiply_add(
            factors.by_w, floatexp_multiply(f.jacobian_at(base, z), state.dz), factors.by_c);
    }
    state.count += iterations;
    state.index++;
    return arrive(scene, orbit, state);
}
