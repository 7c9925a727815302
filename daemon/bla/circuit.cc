#include "bla/circuit.h"

#include "kernels/perturb/mixed.hh"
#include "kernels/perturb/mixed_merge.hh"

using step = mixed_merger::step;
static_assert(sizeof(struct circuit) == sizeof(step));

constexpr int32_t CIRCUIT_BITS = DBL_MANT_DIG; /* so that one serves a picture of any size */

static step step_of(const struct circuit *circuit)
{
    step its;
    memcpy((void *)&its, circuit, sizeof its);
    return its;
}

static orbit_tables_of<mixed_quadratic<double>> tables_of(const struct reference_orbit *orbit)
{
    const struct reference reference = { { orbit->points, orbit->extended_points },
                                         { orbit->shape } };
    return { reference, 0 };
}

void circuit_extend(struct circuit *circuit, uint32_t end, const struct reference_orbit *orbit,
                    const struct jumps *jumps, double bailout_squared)
{
    const orbit_tables_of<mixed_quadratic<double>> tables = tables_of(orbit);
    const mixed_merger merger = { tables, bailout_squared, CIRCUIT_BITS };
    step whole = circuit->iterations ? step_of(circuit) : merger.single(0);
    for (uint32_t index = whole.length; index < end; index++) {
        uint32_t taken = jumps->taken[index];
        merger.append(whole,
                      taken ? merger.jump(index, step_of(&jumps->circuits[taken - 1]))
                            : merger.single(index),
                      index);
    }
    mixed_merger::finish(whole);
    memcpy(circuit, &whole, sizeof whole);
}

void circuit_correct(struct circuit *circuit, struct floatexp by_w)
{
    step its = step_of(circuit);
    its.a = by_w;
    memcpy(circuit, &its, sizeof its);
}

void circuit_slopes(const struct circuit *circuit, struct floatexp w, struct floatexp *by_w,
                    struct floatexp *by_c)
{
    step_factors<double> factors = factors_of(step_of(circuit), true, w, w, floatexp_zero());
    *by_w = floatexp_normal(factors.by_w);
    *by_c = floatexp_normal(factors.by_c);
}

void circuit_bends(const struct circuit *circuit, const struct reference_orbit *orbit,
                   uint32_t index, struct floatexp *by_w, struct floatexp *by_c)
{
    const orbit_tables_of<mixed_quadratic<double>> tables = tables_of(orbit);
    step jump = mixed_merger{ tables, INFINITY, CIRCUIT_BITS }.jump(index, step_of(circuit));
    *by_w = floatexp_normal(with_exponent(jump.f[term_at(1, 0)].z, 1 - jump.w_radius));
    *by_c = floatexp_normal(with_exponent(jump.f[term_at(0, 1)].z, -jump.c_radius));
}
