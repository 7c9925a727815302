/* Whole circuits around a minibrot, with no reads from memory.
 *
 * If the reference is near 0 again after p iterations, then the step of mixed_series.hh over those
 * takes a sample's whole value y to Zₚ + b·c·H + a·y²·F. For one sample c is fixed, so with W for y
 * times the power of two in a, a circuit is
 *
 *     W ← K + q₀W² + q₁W⁴ + …
 *
 * in plain numbers. In a small minibrot the terms fall quickly, and only the first few count. With
 * one, that is Imagina's approximation transformation. It is direct iteration in the minibrot's own
 * plane, so it is used only where plain numbers resolve a pixel there.
 *
 * Near the minibrot's rim, an orbit takes millions of circuits to settle to its last bit. But any
 * attracting cycle attracts the critical orbit (Fatou), so one that Newton's method finds shows the
 * sample to be inside. */
#pragma once

#include "kernels/perturb/mixed.hh"

/* A round of circuits takes about as long as one of BLA steps. */
constexpr uint32_t LINEAR_CIRCUITS = 2048, SERIES_CIRCUITS = 512;

/* A sample is at least 2^this units in the last place of W, as direct iteration asks for. Where the
 * steps have more than the ordinary bits, so must this. */
constexpr int32_t SAMPLE_ULPS_LOG2 = 12, ORDINARY_BITS = 44;

constexpr int32_t WIDEST_SQUARE = 4; /* W² is below 2^this, or the sample leaves the minibrot */
constexpr int NEWTON_STEPS = 8;

/* A search for a cycle takes a few rounds' time. So it is made twice in each doubling of a sample's
 * rounds, and for periods that grow with them. */
KERNEL_FN bool seeks_cycle(uint32_t rounds)
{
    uint32_t lowest_bit = rounds & -rounds;
    return rounds > 1 && (rounds == lowest_bit || rounds == 3 * lowest_bit);
}

KERNEL_FN int longest_cycle(uint32_t rounds)
{
    return 16 * (int)(rounds < 128 ? rounds : 128);
}

constexpr uint32_t MANY_ROUNDS = 16; /* after which a sample that stays with BLA is searched too */

/* A circuit's BLA step, whose `start` is Zₚ, in terms of W. */
template <typename real> struct circuit_shape {
    int32_t scale;  /* log₂ W/y */
    int32_t radius; /* the exponent of W² must be below this */
    int32_t bits;
    int32_t fall; /* each term is 2^this times less than the one before, at the widest W² */

    KERNEL_METHOD circuit_shape(const bla_step<mixed_quadratic<real>> &step)
        : scale(step.a.exponent),
          radius(clamp_exponent(step.w_radius + 2 * scale, -FLOATEXP_RANGE, WIDEST_SQUARE)),
          bits(step.bits),
          fall(clamp_exponent(step.linear_radius + 2 * scale - WIDEST_SQUARE, -bits, 0) + bits)
    {
    }

    KERNEL_METHOD bool needs_more_than(int terms) const
    {
        return terms * fall < bits;
    }

    KERNEL_METHOD uint32_t circuits_a_round() const
    {
        return needs_more_than(1) ? SERIES_CIRCUITS : LINEAR_CIRCUITS;
    }
};

/* The iterations in a round of circuits. */
template <typename real>
KERNEL_FN double round_length(const bla_step<mixed_quadratic<real>> &circuit)
{
    return (double)circuit.iterations * circuit_shape<real>(circuit).circuits_a_round();
}

/* The exponent of y below which one BLA step from Z₀ goes further than a round of circuits. */
template <typename real>
KERNEL_FN int32_t shortcut_radius(const bla_step<mixed_quadratic<real>> *steps,
                                  const bla_step<mixed_quadratic<real>> &circuit,
                                  floatexp_t<real> c)
{
    double far = round_length(circuit);
    uint32_t index = 0;
    while ((double)steps[index].iterations < far)
        if (!(index = steps[index].longer))
            return -FLOATEXP_RANGE;
    return c.exponent < steps[index].c_radius ? (steps[index].w_radius - 1) >> 1 : -FLOATEXP_RANGE;
}

struct circuit_choice {
    uint32_t step;   /* or 0 for none */
    bool goes_round; /* or it is only searched for a cycle */
};

template <typename formula>
KERNEL_FN void start_history(const struct scene &, perturb_state<formula> &)
{
}

/* Finds the circuits that the sample can go round, whenever it comes near enough to 0. */
template <typename real>
KERNEL_FN void start_history(const struct scene &scene, perturb_state<mixed_quadratic<real>> &state)
{
    auto orbit = state.tables(scene);
    int32_t c_exponent = addend_of(scene, state.offset).exponent;
    state.history = { 0, 0, -FLOATEXP_RANGE };
    for (uint32_t index = orbit.shape.circuits; index && c_exponent < orbit.bla[index].c_radius;
         index = orbit.bla[index].longer) {
        const auto &step = orbit.bla[index];
        circuit_shape<real> shape(step);
        int32_t pixel = step.b.exponent + scene.camera.exponent + shape.scale;
        if (shape.radius > -WIDEST_SQUARE && step.start.exponent + shape.scale < WIDEST_SQUARE &&
            step.b.exponent + c_exponent + shape.scale < WIDEST_SQUARE &&
            pixel + number<real>::DIGITS >
                SAMPLE_ULPS_LOG2 + clamp_exponent(step.bits - ORDINARY_BITS, 0, step.bits)) {
            state.history.circuits |= 1u << (index - orbit.shape.circuits);

            /* Plain steps are as quick as a circuit that may have more terms than iterations. */
            if (state.history.gate == -FLOATEXP_RANGE && step.iterations > MIXED_DEGREE + 1)
                state.history.gate = ((shape.radius - 1) >> 1) - shape.scale;
        }
    }
}

/* After a quick round, BLA is allowed a few slow ones, as it needs between two long passes. More
 * would hold up the other samples of a warp for nothing. */
template <typename real>
KERNEL_FN void note_pace(perturb_state<mixed_quadratic<real>> &state, uint64_t iterations)
{
    uint64_t faded = state.history.pace - state.history.pace / 4;
    state.history.pace = iterations > faded ? iterations : faded;
}

/* For a sample at Z₀, the longest circuit that it can take. BLA steps along the reference may cross
 * thousands at once, so it stays with those until they are clearly slower, and tries them again
 * after each search for a cycle. */
template <typename real>
KERNEL_FN circuit_choice choose_circuit(const struct scene &scene,
                                        const perturb_state<mixed_quadratic<real>> &state,
                                        floatexp_t<real> c)
{
    auto orbit = state.tables(scene);
    struct bla_demand demand = { 2 * state.z.exponent + 2, /* at least that of z² */
                                 c.exponent, last_count(scene.iteration) - state.count };
    uint32_t chosen = 0;
    for (uint32_t index = orbit.shape.circuits, rest = state.history.circuits; rest;
         index++, rest >>= 1) {
        if (!(rest & 1))
            continue;
        circuit_shape<real> shape(orbit.bla[index]);
        if (demand.w_exponent + 2 * shape.scale < shape.radius &&
            is_valid(orbit.bla[index], demand))
            chosen = index;
    }

    const auto &step = orbit.bla[chosen];
    bool tries_bla = state.rounds > MANY_ROUNDS && seeks_cycle(state.rounds - 1);
    bool goes_round = chosen && !tries_bla && (double)state.history.pace < round_length(step) / 2 &&
                      state.z.exponent >= shortcut_radius(orbit.bla, step, c);
    bool is_searched = state.rounds >= MANY_ROUNDS && seeks_cycle(state.rounds);
    return { goes_round || is_searched ? chosen : 0, goes_round };
}

template <typename real> KERNEL_FN complex<real> operator-(complex<real> a, complex<real> b)
{
    return { a.x - b.x, a.y - b.y };
}

template <typename real> KERNEL_FN complex<real> product(complex<real> a, complex<real> b)
{
    return { fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x) };
}

/* One sample's circuit, with so many of the qᵢ. */
template <typename real, int terms> struct circuit_map {
    using step_type = bla_step<mixed_quadratic<real>>;
    complex<real> k, q[terms];
    int32_t key; /* the magnitude key of W² must be below this */

    KERNEL_METHOD circuit_map(const step_type &step, circuit_shape<real> shape, floatexp_t<real> c)
        : key(key_of_power<real>(shape.radius))
    {
        complex<real> v = mantissa_of(floatexp_at(c, step.c_radius)), h = {};
        UNROLLED
        for (int j = MIXED_DEGREE; j >= 0; j--)
            h = multiply_add(h, v, step.h[j].load());
        k = mantissa_of(
            floatexp_at(floatexp_multiply_add(times(step.b, h), c, step.start), -shape.scale));
        complex<real> factor = mantissa_of(step.a);
        real to_u = number<real>::power_of_two(-step.w_radius - 2 * shape.scale);
        UNROLLED
        for (int i = 0; i < terms; i++) {
            complex<real> row = {};
            UNROLLED
            for (int j = MIXED_DEGREE; j >= 0; j--)
                if (i + j <= MIXED_DEGREE)
                    row = multiply_add(row, v, step.f[term_at(i, j)].load());
            q[i] = product(factor, row);
            factor = { factor.x * to_u, factor.y * to_u };
        }
    }

    /* Moves W on, and gives dW′/dW. False, with nothing changed, if W is too large. */
    KERNEL_METHOD bool advance(complex<real> &w, complex<real> &slope) const
    {
        complex<real> twice = w + w, square = { fma(w.x, w.x, -w.y * w.y), twice.x * w.y };
        if (magnitude_key(square) >= key)
            return false;
        horner<real> sum = { q[terms - 1] };
        UNROLLED
        for (int i = terms - 2; i >= 0; i--)
            sum.add(square, q[i]);
        slope = product(twice, terms > 1 ? sum.slope(square) : sum.value);
        w = multiply_add(sum.value, square, k);
        return true;
    }

    /* After how many circuits W comes nearest to where it is now. */
    KERNEL_METHOD int likely_period(complex<real> from, int most) const
    {
        complex<real> w = from, slope;
        real least = INFINITY;
        int period = 1;
        for (int n = 1; n <= most && advance(w, slope); n++)
            if (norm(w - from) < least)
                least = norm(w - from), period = n;
        return period;
    }

    /* Once Newton's step is short, the multiplier λ has less to go than it moved in that step. It
     * must be within the unit circle by many times that, and by more than its rounding. */
    KERNEL_METHOD bool has_attracting_cycle(complex<real> from, int period) const
    {
        const real rounding = number<real>::BRINK;
        complex<real> before = {};
        bool is_near = false;
        for (int i = 0; i < NEWTON_STEPS; i++) {
            complex<real> w = from, lambda = { 1, 0 }, slope;
            for (int n = 0; n < period; n++) {
                if (!advance(w, slope))
                    return false;
                lambda = product(lambda, slope);
            }
            real margin = 1 - norm(lambda);
            if (is_near && margin > rounding && margin * margin > 1024 * norm(lambda - before))
                return true;
            complex<real> divisor = { 1 - lambda.x, lambda.y }; /* the conjugate of 1 − λ */
            real size = norm(divisor);
            if (!(size > rounding * rounding && size < 1 / rounding))
                return false;
            complex<real> move = product(w - from, { divisor.x / size, divisor.y / size });
            is_near = norm(move) < rounding;
            from = from + move, before = lambda;
        }
        return false;
    }

    KERNEL_METHOD bool is_inside(complex<real> w, int longest) const
    {
        bool found = false;
        for (int period = likely_period(w, longest); period && !found; period = period > 1)
            found = has_attracting_cycle(w, period);
        return found;
    }
};

/* With 1, 3, 5 or 8 terms, whichever is enough. */
template <bool wants_derivative, int terms = 1, typename real>
KERNEL_FN enum fate take_circuits(const struct scene &scene,
                                  perturb_state<mixed_quadratic<real>> &state, floatexp_t<real> c,
                                  circuit_choice choice)
{
    const auto &step = state.tables(scene).bla[choice.step];
    const circuit_shape<real> shape(step);
    constexpr int more = terms < 5 ? terms + 2 : MIXED_DEGREE + 1;
    if constexpr (terms < more)
        if (shape.needs_more_than(terms))
            return take_circuits<wants_derivative, more>(scene, state, c, choice);
    const circuit_map<real, terms> map(step, shape, c);
    uint64_t room =
        choice.goes_round ? (last_count(scene.iteration) - state.count) / step.iterations : 0;
    uint32_t most = room < shape.circuits_a_round() ? (uint32_t)room : shape.circuits_a_round();

    /* ∂y′/∂c, to the first order in W². That is within a hundredth, which is enough for shading. */
    floatexp_t<real> by_c = {}, by_c_and_square = {};
    if (wants_derivative) {
        floatexp_t<real> zero = { 0, 0, -FLOATEXP_RANGE };
        by_c = floatexp_normal(factors_of(step, false, zero, zero, c).by_c);
        by_c.exponent += scene.camera.exponent;
        by_c_and_square = floatexp_normal(times(step.a, step.f[term_at(0, 1)].load()));
        by_c_and_square.exponent += scene.camera.exponent - step.c_radius - 2 * shape.scale;
    }

    complex<real> w = mantissa_of(floatexp_at(state.z, -shape.scale)), slope;
    uint32_t taken = 0;
    int32_t least =
        key_of_power<real>(shortcut_radius(state.tables(scene).bla, step, c) + shape.scale);
    for (complex<real> from = w; taken < most && magnitude_key(w) >= least && map.advance(w, slope);
         taken++, from = w)
        if (wants_derivative)
            state.dz = floatexp_multiply_add(
                floatexp_normal(with_exponent(slope, 0)), state.dz,
                floatexp_add(by_c, times(by_c_and_square, product(from, from))));
    state.z = floatexp_normal(with_exponent(w, -shape.scale));
    state.count += taken * step.iterations;
    if (taken == most && seeks_cycle(state.rounds) && map.is_inside(w, longest_cycle(state.rounds)))
        return FATE_INSIDE;
    return taken ? arrive(scene, state.tables(scene), state) : FATE_OPEN;
}
