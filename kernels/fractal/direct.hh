/* Direct iteration, as every device does it.
 *
 * An orbit that has passed the bailout only grows, so it is tested once a batch of steps, and the
 * batch that fails is replayed step by step. An orbit that returns to its very bits at a checkpoint
 * is periodic in this arithmetic, and will never escape. Devices agree on where batches end, so
 * they also agree on what is undecided. */
#pragma once

#include "kernels/fractal/basin.hh"

constexpr uint32_t SHORT_BATCH = 16, LONG_BATCH = 64;
constexpr uint32_t LONG_BATCHES_FROM = 256; /* a replay is then a small part of the orbit's cost */

/* What a batch shows. */
enum batch_end { GOES_ON, ESCAPED, RETURNED };

/* What a step changes. */
template <typename formula, typename T> struct direct_point {
    complex<T> z;
    typename formula::template jacobian<T> dz;
};

template <typename formula, typename T> struct direct_state {
    direct_point<formula, T> at;
    complex<T> c, checkpoint;
};

/* Without shortcuts it is NaN, which nothing equals. */
template <typename formula, typename T>
KERNEL_FN void set_checkpoint(const struct iteration &iteration, direct_state<formula, T> &state)
{
    state.checkpoint = { iteration.shortcuts ? state.at.z.x : T(NAN), state.at.z.y };
}

template <typename formula, typename real>
KERNEL_FN bool is_known_inside(const struct iteration &iteration, complex<real> place)
{
    return iteration.shortcuts && !iteration.is_julia && formula::is_known_interior(place);
}

template <typename formula, typename T>
KERNEL_FN void direct_start(const struct iteration &iteration, direct_state<formula, T> &state,
                            complex<T> place)
{
    using real = typename formula::real;
    bool is_julia = iteration.is_julia;
    state.at = { is_julia ? place : complex<T>{}, formula::times_identity(T((real)is_julia)) };
    state.c =
        is_julia ? complex<T>{ T((real)iteration.julia_x), T((real)iteration.julia_y) } : place;
    set_checkpoint(iteration, state);
}

/* dc is 1, or 0 for a Julia set. */
template <bool wants_derivative, typename formula, typename T>
KERNEL_FN void direct_step(const formula &f, direct_point<formula, T> &at, complex<T> c, T dc)
{
    if (wants_derivative)
        at.dz = f.differentiate(at.dz, at.z, dc);
    at.z = f.step(at.z, c);
}

/* An orbit that ran on past its escape may hold NaN, and is outside too. */
template <typename T> KERNEL_FN auto is_outside(complex<T> z, T bailout_squared)
{
    return !(norm(z) <= bailout_squared);
}

template <typename T> KERNEL_FN auto has_returned(complex<T> z, complex<T> checkpoint)
{
    return (z.x == checkpoint.x) & (z.y == checkpoint.y);
}

template <typename formula, typename real>
KERNEL_FN struct escape direct_escape(const struct iteration &, uint64_t count,
                                      const direct_point<formula, real> &at)
{
    struct escape escape = { count, at.z.x, at.z.y };
    formula::report_derivative(&escape, at.dz);
    return escape;
}

/* For an orbit that has met the limit. Where that may be raised, it is worth looking for a cycle.
 */
template <bool has_derivative, typename formula, typename real>
KERNEL_FN struct escape direct_at_limit(const struct iteration &iteration,
                                        const direct_state<formula, real> &state)
{
    struct escape escape = {};
    if (has_derivative && iteration.finds_chaos)
        escape = direct_escape(iteration, 0, state.at);
    escape.undecided = !(iteration.ceiling || iteration.horizon) ||
                       !is_in_basin<formula>(iteration, state.at.z, state.c);
    return escape;
}

/* A Julia set's c can be so large that it pulls an orbit back inside the bailout. */
KERNEL_FN bool escape_is_final(const struct iteration &iteration)
{
    return !iteration.is_julia || norm(complex<double>{ iteration.julia_x, iteration.julia_y }) <=
                                      iteration.bailout_squared;
}

KERNEL_FN uint32_t batch_steps(const struct iteration &iteration, uint64_t done)
{
    uint64_t left = iteration.limit - done;
    if (left < SHORT_BATCH || !escape_is_final(iteration))
        return 1;
    return left < LONG_BATCH || done < LONG_BATCHES_FROM ? SHORT_BATCH : LONG_BATCH;
}

/* Checkpoints lie ever further apart, so a cycle of any length is met (R. P. Brent, 1980). */
KERNEL_FN bool is_checkpoint(uint64_t done)
{
    return (done & (done - 1)) == 0;
}
