/* Plain perturbation: a run of single steps in plain numbers, once z is too large for BLA.
 *
 * A run rebases by itself, and stops at any point that needs more judgement than that. It goes in
 * batches, and its result does not depend on how a device computes each batch. */
#pragma once

#include "kernels/perturb/mixed.hh"

constexpr uint32_t PLAIN_BATCH = 8, PLAIN_RUN = 1024;
static_assert(PLAIN_RUN <= ORBIT_FIRST_JUMP);

/* |2(Z + z)| ≤ 4 until the last few steps, so the derivative's mantissa stays below 2^512. */
constexpr uint32_t PLAIN_RUN_WITH_DERIVATIVE = 256;

template <typename formula, typename T> struct plain_point {
    complex<T> base, z; /* base is Z */
    typename formula::template jacobian<T> dz;
};

template <typename formula> struct plain_run {
    using real = typename formula::real;
    plain_point<formula, real> at;
    complex<real> c;
    real dc; /* what each step adds to dz, which like it is over 2^dz_exponent */
    int32_t dz_exponent;
    real checkpoint_x;
    int32_t gate; /* a rebased z whose magnitude key is below this stops the run */
    uint32_t index;
    uint8_t orbit;
    uint32_t steps, left; /* `steps` loses those that were left when the run stopped */
};

template <bool wants_derivative, typename formula, typename T>
KERNEL_FN void plain_step(const formula &f, plain_point<formula, T> &at, complex<T> next,
                          complex<T> c, T dc)
{
    at.z = f.perturb(at.base, at.z, c, wants_derivative ? &at.dz : NULL, dc);
    at.base = next;
}

/* The magnitude key below which a rebased z goes back to BLA or to circuits, or is too small for
 * plain numbers. From Z₀ = 0, w is z to the step's degree, which divides the exponent of its
 * radius. */
template <typename formula>
KERNEL_FN int32_t plain_gate(const struct scene &scene, const perturb_state<formula> &state,
                             typename formula::extended c)
{
    using real = typename formula::real;
    int32_t exponent = number<real>::PLAIN_EXPONENT;
    uint32_t phases = formula::HAS_ONE_PHASE ? 1 : scene.iteration.formula.count;
    formula f(scene.iteration, 0);
    for (uint32_t phase = 0; scene.iteration.shortcuts && phase < phases; phase++, f.next()) {
        orbit_tables_of<formula> critical(scene.reference, f.critical_orbit());
        const bla_node &step = critical.bla[critical.shape.gate];
        if (c.exponent < step.c_radius && step.w_radius / f.degree() > exponent)
            exponent = step.w_radius / f.degree();
    }
    int32_t for_circuits = state.history.gate;
    return key_of_power<real>(for_circuits > exponent ? for_circuits : exponent);
}

/* Whether the next step could take z below the square of the least plain number, as squaring never
 * does. It multiplies z by about |Z + z|^(degree − 1). */
template <typename formula, typename real = typename formula::real>
KERNEL_FN bool may_underflow(const formula &f, complex<real> position, complex<real> z)
{
    if (!formula::HAS_HIGH_DEGREE)
        return false;
    constexpr int32_t octave = number<real>::KEY_OCTAVE;
    int32_t one = key_of_power<real>(0) / octave;
    int32_t size = magnitude_key(position) / octave - one, offset = magnitude_key(z) / octave - one;
    return (offset < size ? offset : size) + (f.degree() - 1) * size <
           2 * number<real>::PLAIN_EXPONENT;
}

/* Makes dz normal, and keeps dc in step with it. */
template <typename formula>
KERNEL_FN void rescale_derivative(const struct scene &scene, plain_run<formula> &run,
                                  typename formula::extended_jacobian dz)
{
    using real = typename formula::real;
    auto unit = addend_of(scene, complex<real>{ 1, 0 });
    dz = floatexp_add(dz, with_exponent(formula::times_identity(real(0)), unit.exponent));
    run.at.dz = mantissa_of(dz);
    run.dz_exponent = dz.exponent;
    run.dc = floatexp_at(unit, dz.exponent).x;
}

template <bool wants_derivative, typename formula>
KERNEL_FN plain_run<formula> plain_begin(const struct scene &scene,
                                         const perturb_state<formula> &state,
                                         typename formula::extended c)
{
    uint64_t allowed = scene.iteration.limit - state.count;
    uint32_t most = wants_derivative ? PLAIN_RUN_WITH_DERIVATIVE : PLAIN_RUN;
    uint32_t to_jump = steps_to_jump(scene, state);
    most = to_jump < most ? to_jump : most;
    bool stops_at_rebase = state.orbit == ORBIT_JULIA_ANCHOR || state.renews_checkpoint;
    plain_run<formula> run;
    run.at.base = state.tables(scene).points[state.index].load();
    run.at.z = plain_of(state.z);
    run.c = plain_of(c);
    rescale_derivative(scene, run, state.dz);
    run.checkpoint_x = plain_of(state.checkpoint).x;
    run.gate = stops_at_rebase ? INT32_MAX : plain_gate(scene, state, c);
    run.index = state.index;
    run.orbit = state.orbit;
    run.steps = run.left = allowed < most ? (uint32_t)allowed : most;
    return run;
}

template <typename formula> KERNEL_FN void plain_stop(plain_run<formula> &run)
{
    run.steps -= run.left;
    run.left = 0;
}

/* A warp that takes a tested batch for one sample takes it for the others at no cost. */
KERNEL_FN bool holds_across_warp(bool condition)
{
#ifdef __CUDA_ARCH__
    return __all_sync(__activemask(), condition);
#else
    return condition;
#endif
}

/* Most steps leave |z| < |Z|/4. There it cannot rebase, nor escape while |Z| is within half the
 * bailout. This takes a batch of them with no branch, and takes it back if it was not so. */
template <bool wants_derivative, typename formula, typename real = typename formula::real>
KERNEL_FN bool try_quiet_batch(formula &f, plain_run<formula> &run,
                               const stored_point<real> *points)
{
    formula f_ahead = f;
    plain_point<formula, real> ahead = run.at;
    const stored_point<real> *next = points + run.index + 1;
    int32_t closest = INT32_MIN;
    for (uint32_t step = 0; step < PLAIN_BATCH; step++) {
        plain_step<wants_derivative>(f_ahead, ahead, next[step].load(), run.c, run.dc);
        f_ahead.next();
        if (may_underflow(f_ahead, ahead.base, ahead.z))
            return false;
        int32_t ratio = magnitude_key(ahead.z) - magnitude_key(ahead.base);
        closest = ratio > closest ? ratio : closest;
    }
    if (closest >= -2 * number<real>::KEY_OCTAVE)
        return false;
    f = f_ahead;
    run.at = ahead;
    run.index += PLAIN_BATCH;
    run.left -= PLAIN_BATCH;
    return true;
}

/* The norm from which `arrive` must decide whether a sample has escaped. */
template <typename real> KERNEL_FN real brink_norm(const struct iteration &iteration)
{
    return (real)iteration.bailout_squared * (1 - number<real>::BRINK);
}

/* Takes a batch one tested step at a time, with one branch to a step. */
template <bool wants_derivative, typename formula, typename real = typename formula::real>
KERNEL_FN void take_tested_batch(const struct scene &scene, formula &f, plain_run<formula> &run,
                                 orbit_tables_of<formula> &orbit, real brink)
{
    for (uint32_t step = 0; step < PLAIN_BATCH; step++) {
        plain_step<wants_derivative>(f, run.at, orbit.points[++run.index].load(), run.c, run.dc);
        f.next();
        complex<real> position = run.at.base + run.at.z;
        int32_t key = magnitude_key(position);
        bool rebases = should_rebase<real>(key, magnitude_key(run.at.z), key) |
                       (run.index == orbit.shape.length);
        if ((--run.left == 0) | !(norm(position) < brink) | may_underflow(f, position, run.at.z) |
            (rebases & ((key < run.gate) | (position.x == run.checkpoint_x))))
            return plain_stop(run);
        if (rebases) {
            run.at.z = position;
            run.at.base = {};
            run.index = 0;
            if (!formula::HAS_ONE_PHASE) {
                orbit = { scene.reference, run.orbit = f.critical_orbit() };
                f.follow(orbit, 0, false);
            }
        }
    }
}

/* In a batch, dz grows at most 2^60 times, and z is squared at most once. At a high degree dz also
 * follows z to its escape, for which precision.c has left room. */
template <bool wants_derivative, typename formula>
KERNEL_FN void keep_in_range(const struct scene &scene, plain_run<formula> &run)
{
    using real = typename formula::real;
    if (!number<real>::HAS_SHORT_RANGE && !formula::HAS_HIGH_DEGREE)
        return;
    if (wants_derivative)
        rescale_derivative(scene, run, floatexp_normal(with_exponent(run.at.dz, run.dz_exponent)));
    if (magnitude_key(run.at.z) < key_of_power<real>(number<real>::PLAIN_EXPONENT))
        plain_stop(run);
}

/* Takes what is left of a run, from the start of a batch. */
template <bool wants_derivative, typename formula>
KERNEL_FN void plain_iterate(const struct scene &scene, const perturb_state<formula> &state,
                             plain_run<formula> &run)
{
    auto orbit = state.tables(scene);
    auto brink = brink_norm<typename formula::real>(scene.iteration);
    formula f(scene.iteration, state.count + (run.steps - run.left));
    f.follow(orbit, run.index, false);
    while (run.left) {
        /* Just after a rebase z is as large as Z, so quiet batches start a little way along. */
        uint32_t calm = orbit.shape.calm;
        uint32_t starts = calm > 2 * PLAIN_BATCH ? calm - 2 * PLAIN_BATCH : 0;
        bool may_be_quiet = run.left >= PLAIN_BATCH && run.index - PLAIN_BATCH < starts;
        if (!(holds_across_warp(may_be_quiet) &&
              try_quiet_batch<wants_derivative>(f, run, orbit.points)))
            take_tested_batch<wants_derivative>(scene, f, run, orbit, brink);
        keep_in_range<wants_derivative>(scene, run);
    }
}

template <bool wants_derivative, typename formula>
KERNEL_FN enum fate plain_end(const struct scene &scene, perturb_state<formula> &state,
                              const plain_run<formula> &run, typename formula::extended c)
{
    state.z = floatexp_normal(with_exponent(run.at.z, 0));
    if (wants_derivative)
        state.dz = floatexp_normal(with_exponent(run.at.dz, run.dz_exponent));
    state.count += run.steps;
    state.index = run.index;
    if (!formula::HAS_ONE_PHASE)
        state.orbit = run.orbit;
    enum fate fate = arrive(scene, state.tables(scene), state);

    /* As within a run, or a cycle would round differently each time that a run ends in it. */
    state.in_bla = state.in_bla && magnitude_key(plain_of(state.z)) < plain_gate(scene, state, c);
    return fate;
}
