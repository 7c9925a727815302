/* One reference orbit and its BLA table, in a formula's number type. */
#pragma once

#include "kernels/number/number.hh"
#include "kernels/perturb/reference.h"
#include "kernels/perturb/series.hh"

/* In f64 it is a struct orbit_point. */
template <typename real> struct alignas(2 * sizeof(real)) stored_point {
    complex<real> z;

    /* A GPU then loads it at once. For `z` alone, nvcc forgets the alignment. */
    KERNEL_METHOD complex<real> load() const
    {
        stored_point whole = *this;
        return whole.z;
    }
};

/* From the offset z at the point `start`, the first iteration is exact, w = f(start + z) −
 * f(start), and the others are linear: z ← a·w + b·c, or as series.hh extends that. */
template <typename formula> struct alignas(16) bla_step : bla_node {
    typename formula::extended start;
    typename formula::extended_jacobian a, b;
    bla_series<typename formula::real, formula::SERIES_TERMS> series;
};

template <typename formula> struct orbit_tables_of {
    using real = typename formula::real;
    const stored_point<real> *points;
    const struct extended_point *extended_points;
    const bla_step<formula> *bla;
    const struct orbit_value *folds;
    struct orbit_shape shape;

    KERNEL_METHOD orbit_tables_of(const struct reference &reference, int orbit)
        : points((const stored_point<real> *)reference.tables[orbit * ORBIT_TABLES + ORBIT_POINTS]),
          extended_points(
              (const extended_point *)reference.tables[orbit * ORBIT_TABLES + ORBIT_EXTENDED]),
          bla((const bla_step<formula> *)reference.tables[orbit * ORBIT_TABLES + ORBIT_BLA]),
          folds((const orbit_value *)reference.tables[orbit * ORBIT_TABLES + ORBIT_FOLDS]),
          shape(reference.shapes[orbit])
    {
    }

    KERNEL_METHOD const struct floatexp *extended_at(uint32_t index) const
    {
        return find_extended_point(extended_points, shape.extended_points, index);
    }

    /* Normal, and with its full range. */
    KERNEL_METHOD floatexp_t<real> point(uint32_t index) const
    {
        floatexp_t<real> plain = floatexp_normal(with_exponent(points[index].load(), 0));
        const struct floatexp *tiny = plain.exponent < TINY_EXPONENT ? extended_at(index) : NULL;
        return tiny ? rounded_to<real>(*tiny) : plain;
    }

    /* The index of the point where a BLA step starts. */
    KERNEL_METHOD uint32_t start_of(uint32_t step) const
    {
        while (bla[step].first != 0)
            step = bla[step].shorter;
        return bla[step].shorter;
    }
};
