#include "bla/steps.h"

#include <limits>

#include "kernels/fractal/variants.h"
#include "kernels/perturb/bla_merge.hh"

namespace
{

template <enum method, typename formula> struct entry {
    using real = typename formula::real;
    using in_f64 = typename formula::template in<double>;

    static void merge(const struct bla_work *work, uint32_t first, uint32_t end)
    {
        const orbit_tables_of<in_f64> orbit(work->reference, 0);
        const bla_merger<in_f64> merger = { *work->iteration, orbit, work->phase,
                                            number<real>::BLA_BITS };
        auto *steps = (bla_step<in_f64> *)work->steps;
        for (uint32_t i = first; i < end; i++) {
            const struct bla_node &node = work->nodes[i];
            bool of_points = node.first == 0;
            uint32_t part = node.shorter, start = of_points ? part : orbit.start_of(part);
            bla_step<in_f64> step = of_points ? merger.single(part) : steps[part];
            while (step.length < node.length) {
                part++;
                merger.append(step, of_points ? merger.single(part) : steps[part],
                              start + step.length);
            }
            step.longer = node.longer, step.shorter = node.shorter, step.first = node.first;
            steps[i] = step;
        }
    }

    static void round_steps(void *to, const void *from, size_t first, size_t end)
    {
        for (size_t i = first; i < end; i++) {
            const bla_step<in_f64> &step = ((const bla_step<in_f64> *)from)[i];
            ((bla_step<formula> *)to)[i] = { step, rounded_to<real>(step.start),
                                             rounded_to<real>(step.a), rounded_to<real>(step.b) };
            if constexpr (formula::SERIES_TERMS > 1)
                for (int k = 0; k < formula::SERIES_TERMS - 1; k++)
                    ((bla_step<formula> *)to)[i].series.q[k] = { rounded(step.series.q[k].x),
                                                                 rounded(step.series.q[k].y) };
        }
    }

    /* A part that would be subnormal is lost beside the other, or the point is kept as tiny. */
    static real rounded(double part)
    {
        return fabs(part) < std::numeric_limits<real>::min() ? 0 : (real)part;
    }

    static void round_points(void *to, const struct orbit_point *from, size_t first, size_t end)
    {
        for (size_t i = first; i < end; i++)
            ((stored_point<real> *)to)[i].z = { rounded(from[i].x), rounded(from[i].y) };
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

const struct bla_arithmetic *bla_arithmetic_of(struct variant variant)
{
    return find_variant<entry>(variant);
}
