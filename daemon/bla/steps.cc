#include "bla/steps.h"

#include <limits>

#include "kernels/fractal/variants.h"
#include "kernels/perturb/mixed_merge.hh"

namespace
{

/* A part that would be subnormal is lost beside the other, or the point is kept as tiny. */
template <typename real> complex<real> rounded(complex<double> a)
{
    constexpr double least = std::numeric_limits<real>::min();
    return { fabs(a.x) < least ? 0 : (real)a.x, fabs(a.y) < least ? 0 : (real)a.y };
}

/* How a formula's steps are made in f64, and rounded to its own type. */
template <typename formula> struct maker : bla_merger<typename formula::template in<double>> {
    using in_f64 = typename formula::template in<double>;
    using real = typename formula::real;

    maker(const struct bla_work &work, const orbit_tables_of<in_f64> &tables)
        : bla_merger<in_f64>{ *work.iteration, tables, work.phase, work.bits }
    {
    }

    bla_step<in_f64> from_point(uint32_t index) const
    {
        return this->single(index);
    }

    static void finish(bla_step<in_f64> &)
    {
    }

    static void round(bla_step<formula> &to, const bla_step<in_f64> &step)
    {
        to = { step, rounded_to<real>(step.start), rounded_to<real>(step.a),
               rounded_to<real>(step.b) };
        if constexpr (formula::SERIES_TERMS > 1)
            for (int k = 0; k < formula::SERIES_TERMS - 1; k++)
                to.series.q[k] = rounded<real>(step.series.q[k]);
    }
};

template <typename real> struct maker<mixed_quadratic<real>> : mixed_merger {
    const struct jumps &jumps;

    maker(const struct bla_work &work, const orbit_tables_of<mixed_quadratic<double>> &tables)
        : mixed_merger{ tables, work.iteration->bailout_squared, work.bits }, jumps(work.jumps)
    {
    }

    step from_point(uint32_t index) const
    {
        uint32_t taken = jumps.taken && index < orbit.shape.length ? jumps.taken[index] : 0;
        return taken ? jump(index, ((const step *)jumps.circuits)[taken - 1]) : single(index);
    }

    static void round(bla_step<mixed_quadratic<real>> &to, const step &from)
    {
        to = { from,
               MIN(from.bits, number<real>::DIGITS),
               from.iterations,
               from.c_scale,
               rounded_to<real>(from.start),
               rounded_to<real>(from.a),
               rounded_to<real>(from.b) };
        for (int k = 0; k < MIXED_TERMS; k++)
            to.f[k].z = rounded<real>(from.f[k].z);
        for (int j = 0; j <= MIXED_DEGREE; j++)
            to.h[j].z = rounded<real>(from.h[j].z);
    }
};

template <enum method, typename formula> struct entry {
    using real = typename formula::real;
    using in_f64 = typename formula::template in<double>;

    static void merge(const struct bla_work *work, uint32_t first, uint32_t end)
    {
        const orbit_tables_of<in_f64> orbit(work->reference, 0);
        const maker<in_f64> merger(*work, orbit);
        auto *steps = (bla_step<in_f64> *)work->steps;
        for (uint32_t i = first; i < end; i++) {
            const struct bla_node &node = work->nodes[i];
            bool of_points = node.first == 0;
            uint32_t part = node.shorter, start = of_points ? part : orbit.start_of(part);
            bla_step<in_f64> step = of_points ? merger.from_point(part) : steps[part];
            while (step.length < node.length) {
                part++;
                merger.append(step, of_points ? merger.from_point(part) : steps[part],
                              start + step.length);
            }
            merger.finish(step);
            step.longer = node.longer, step.shorter = node.shorter, step.first = node.first;
            steps[i] = step;
        }
    }

    static void round_steps(void *to, const void *from, size_t first, size_t end)
    {
        for (size_t i = first; i < end; i++)
            maker<formula>::round(((bla_step<formula> *)to)[i],
                                  ((const bla_step<in_f64> *)from)[i]);
    }

    static void round_points(void *to, const struct orbit_point *from, size_t first, size_t end)
    {
        for (size_t i = first; i < end; i++)
            ((stored_point<real> *)to)[i].z = rounded<real>({ from[i].x, from[i].y });
    }

    static constexpr bla_arithmetic value = {
        sizeof(bla_step<in_f64>),
        sizeof(bla_step<formula>),
        sizeof(stored_point<real>),
        merge,
        round_steps,
        round_points,
    };
};

} // namespace

void bla_merge_circuit(const struct bla_work *work, uint32_t index, uint32_t end, uint32_t longer)
{
    const orbit_tables_of<mixed_quadratic<double>> orbit(work->reference, 0);
    const maker<mixed_quadratic<double>> merger(*work, orbit);
    auto *steps = (mixed_merger::step *)work->steps;
    mixed_merger::step circuit = {};
    auto append = [&](const mixed_merger::step &part) {
        if (circuit.length)
            merger.append(circuit, part, circuit.length);
        else
            circuit = part;
    };

    /* Down the tree from its top, with the steps of each level that fit, and then with points. */
    uint32_t part = 0;
    while (steps[part].longer)
        part = steps[part].longer;
    for (bool is_lowest = false; !is_lowest; part = steps[part].shorter) {
        while (steps[part].length && circuit.length + steps[part].length <= end)
            append(steps[part++]);
        is_lowest = steps[part].first == 0;
    }
    while (circuit.length < end)
        append(merger.from_point(circuit.length));
    merger.finish(circuit);
    circuit.start = orbit.point(end), circuit.longer = longer;
    steps[index] = circuit;
}

const struct bla_arithmetic *bla_arithmetic_of(struct variant variant)
{
    return find_variant<entry>(variant);
}
