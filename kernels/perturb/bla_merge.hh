/* The coefficients and validity radii of BLA steps, in f64 on the host.
 *
 * A step x gives z = aₓ·w + bₓ·c, and the next step y begins at the point Z with Jacobian J. While
 * z is small beside Z, y's exact first iteration is linear too, w′ ≈ J·z, so together they are
 *
 *     a = a_y·J·aₓ        b = a_y·J·bₓ + b_y.
 *
 * That needs |z| below a radius r: the least of the formula's own at Z, and of y's radius for w′
 * over |J|. So |w| < r/|aₓ| and |c| < r/|bₓ|. Keeping the two apart, as Imagina does, makes the
 * table independent of the view. Radii are kept as exponents. */
#pragma once

#include "kernels/perturb/orbit.hh"
#include "kernels/perturb/series_merge.hh"

/* Where Z is on the brink, |Z + z|² − |Z|² ≈ 2·Re(Z·z̄) stays this many bits short of what would
 * carry it over the bailout, so that no escape is skipped. */
constexpr int32_t BRINK_BITS = 16;

/* The exponent below which z cannot carry Z over the bailout. */
template <typename tables>
KERNEL_FN int64_t brink_radius(const tables &orbit, double bailout_squared, struct floatexp point,
                               uint32_t index)
{
    /* R − |Z| > (R² − |Z|²) / 2R, and a quarter of that leaves room for rounded radii. */
    double room = bailout_squared - norm(plain_of(point));
    if (room > bailout_squared * 0.75)
        return ALWAYS_VALID; /* z stays below |Z| */
    if (room > bailout_squared * ORBIT_BRINK)
        return ilogb(room / sqrt(bailout_squared)) - 3;
    const struct floatexp *gap = orbit.extended_at(index);
    return gap && gap->x < 0 ? gap->exponent - point.exponent - BRINK_BITS : NEVER_VALID;
}

template <typename formula> struct bla_merger {
    using step = bla_step<formula>;
    const struct iteration &iteration;
    const orbit_tables_of<formula> &orbit;
    uint32_t phase; /* of the orbit's first point */
    int32_t bits;   /* to which a skipped iteration must be linear */

    bla_merger(const struct iteration &its_iteration, const orbit_tables_of<formula> &its_orbit,
               uint32_t its_phase, int32_t its_bits)
        : iteration(its_iteration), orbit(its_orbit), phase(its_phase), bits(its_bits)
    {
    }

    /* One exact iteration, valid for any z. */
    step single(uint32_t index) const
    {
        auto identity = with_exponent(formula::times_identity(1.0), 0);
        return { { ALWAYS_VALID, ALWAYS_VALID, ALWAYS_VALID, index < orbit.shape.length },
                 orbit.point(index),
                 identity,
                 identity };
    }

    /* Continues x with y, which starts at that index of the orbit. */
    void append(step &x, const step &y, uint32_t index) const
    {
        formula f(iteration, (uint64_t)phase + index);
        f.follow(orbit, index, false);
        auto jacobian = f.jacobian_at(y.start);
        int64_t brink = brink_radius(orbit, iteration.bailout_squared, y.start, index);
        int64_t radius = MIN(MIN(f.linear_radius(y.start, bits), brink),
                             (int64_t)y.linear_radius - floatexp_log2(jacobian));
        x.linear_radius = lower(x.linear_radius, radius - floatexp_log2(x.a));
        x.c_radius = lower(MIN(x.c_radius, y.c_radius), radius - floatexp_log2(x.b));
        if constexpr (formula::SERIES_TERMS > 1)
            series_merger<formula::SERIES_TERMS>::append(x.series, &x.w_radius, x.a, y.start, brink,
                                                         y.length > 1 ? &y.series : NULL,
                                                         y.w_radius, bits);
        else
            x.w_radius = x.linear_radius;
        auto gain = floatexp_multiply(y.a, jacobian);
        x.a = floatexp_normal(floatexp_multiply(gain, x.a));
        x.b = floatexp_multiply_add(gain, x.b, y.b);
        x.length += y.length;
    }

  private:
    static int32_t lower(int32_t bound, int64_t other)
    {
        return (int32_t)MAX(MIN(bound, other), NEVER_VALID);
    }
};
