/* Perturbation: a sample is an offset z from a reference orbit. It goes in rounds of bounded work:
 * BLA steps while z is small, and then a run of plain steps. */
#pragma once

#include "kernels/perturb/circuit.hh"
#include "kernels/perturb/plain.hh"

constexpr int EXTENDED_STEPS_A_ROUND = 64;

/* (x + iy)·2^camera.exponent is the sample's offset from the anchor. */
template <typename formula>
KERNEL_FN void perturb_start(const struct scene &scene, perturb_state<formula> &state, double x,
                             double y)
{
    using real = typename formula::real;
    bool is_julia = scene.iteration.is_julia;
    int32_t exponent = is_julia ? scene.camera.exponent : -FLOATEXP_RANGE;
    state.offset = { (real)x, (real)y };
    state.z = floatexp_normal(with_exponent(is_julia ? state.offset : complex<real>{}, exponent));
    state.dz = with_exponent(formula::times_identity((real)is_julia), exponent);
    state.checkpoint = { NAN, NAN, 0 };
    state.count = 0;
    state.index = 0;
    state.rounds = 0;
    state.orbit = is_julia ? ORBIT_JULIA_ANCHOR : ORBIT_CRITICAL;
    state.in_bla = scene.iteration.shortcuts;
    state.renews_checkpoint = false;
    start_history(scene, state);
    state.fate = scene.reference.axis_is_inside && state.offset.y == 0 ? FATE_INSIDE : FATE_OPEN;
}

/* Z + z. */
template <typename formula>
KERNEL_FN auto perturb_position(const struct scene &scene, const perturb_state<formula> &state)
{
    return floatexp_add(state.base(state.tables(scene)), state.z);
}

template <typename formula>
KERNEL_FN bool goes_on(const struct scene &scene, const perturb_state<formula> &state)
{
    return state.fate == FATE_OPEN && state.count < scene.iteration.limit;
}

template <typename formula>
KERNEL_FN bool needs_floatexp(const struct scene &scene, const perturb_state<formula> &state)
{
    return state.in_bla || state.z.exponent < number<typename formula::real>::PLAIN_EXPONENT ||
           steps_to_jump(scene, state) == 0 ||
           (formula::HAS_HIGH_DEGREE &&
            may_underflow(formula(scene.iteration, state.count),
                          plain_of(perturb_position(scene, state)), plain_of(state.z)));
}

/* The first half of a round. True if a plain run is to follow. */
template <bool wants_derivative, typename formula>
KERNEL_FN bool begin_round(const struct scene &scene, perturb_state<formula> &state,
                           typename formula::extended c)
{
    for (int i = 0;
         i < EXTENDED_STEPS_A_ROUND && goes_on(scene, state) && needs_floatexp(scene, state); i++)
        state.fate = extended_step<wants_derivative>(scene, state, c);
    return goes_on(scene, state) && !needs_floatexp(scene, state);
}

/* With mixed terms, a sample that is at Z₀ may spend the rest of its round on whole circuits. */
template <bool wants_derivative, typename real>
KERNEL_FN bool begin_round(const struct scene &scene, perturb_state<mixed_quadratic<real>> &state,
                           typename mixed_quadratic<real>::extended c)
{
    if (!goes_on(scene, state)) /* it is kept, and its pace must not fade with each time slice */
        return false;
    const auto *steps = state.tables(scene).bla;
    bool may_choose = state.rounds > 0;
    circuit_choice choice = {};
    uint64_t before = state.count;
    for (int i = 0;
         i < EXTENDED_STEPS_A_ROUND && goes_on(scene, state) && needs_floatexp(scene, state); i++) {
        if (may_choose && state.in_bla && state.index == steps[state.index].first) {
            may_choose = false;
            if ((choice = choose_circuit(scene, state, c)).step)
                break;
        }
        state.fate = extended_step<wants_derivative>(scene, state, c);
    }
    note_pace(state, state.count - before);
    if (choice.step)
        state.fate = take_circuits<wants_derivative>(scene, state, c, choice);
    return goes_on(scene, state) && !needs_floatexp(scene, state);
}

/* The waits between checkpoints double, so a cycle of any length is found (R. P. Brent, 1980). */
template <typename formula>
KERNEL_FN void schedule_checkpoint(const struct scene &scene, perturb_state<formula> &state)
{
    uint32_t before = state.rounds++;
    state.renews_checkpoint |= scene.iteration.shortcuts && before && !(before & state.rounds);
}

/* True if the sample has ended, and then `escape` says how. With a horizon, a BLA step may have
 * passed the limit, and what it found there waits for a higher one. */
template <typename formula>
KERNEL_FN bool end_round(const struct scene &scene, perturb_state<formula> &state,
                         struct escape *escape)
{
    if (goes_on(scene, state)) {
        schedule_checkpoint(scene, state);
        return false;
    }
    auto position = plain_of(perturb_position(scene, state));
    escape->undecided = state.fate == FATE_OPEN || state.count > scene.iteration.limit;
    escape->count = state.fate == FATE_ESCAPED && !escape->undecided ? state.count : 0;
    escape->x = position.x;
    escape->y = position.y;
    formula::report_derivative(escape, plain_of(state.dz));
    return true;
}

/* A whole round, with the result of end_round. */
template <bool wants_derivative, typename formula>
KERNEL_FN bool perturb_advance(const struct scene &scene, perturb_state<formula> &state,
                               struct escape *escape)
{
    auto c = addend_of(scene, state.offset);
    if (begin_round<wants_derivative>(scene, state, c)) {
        plain_run<formula> run = plain_begin<wants_derivative>(scene, state, c);
        plain_iterate<wants_derivative>(scene, state, run);
        state.fate = plain_end<wants_derivative>(scene, state, run, c);
    }
    return end_round(scene, state, escape);
}
