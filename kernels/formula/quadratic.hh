/* z ← z² + c. Its members are what the methods ask of any formula.
 *
 * Z is a point of the reference orbit, and z a sample's offset from it. T is `real`, or a vector of
 * them on the CPU. */
#pragma once

#include "kernels/fractal/iteration.h"
#include "kernels/number/number.hh"
#include "kernels/perturb/reference.h"

template <typename number_type> struct quadratic {
    using real = number_type;
    using extended = floatexp_t<real>;
    template <typename other> using in = quadratic<other>;

    /* The map is conformal, so its Jacobian is a complex number. */
    template <typename T> using jacobian = complex<T>;
    using extended_jacobian = extended;

    /* Whether lanes of a vector can be at different counts. */
    static constexpr bool HAS_ONE_PHASE = true;

    /* Of a BLA step's series. It is 1 for a formula that series_merge.hh does not know. */
    static constexpr int SERIES_TERMS = 8;

    /* Whether one step can take a plain number out of its range. */
    static constexpr bool HAS_HIGH_DEGREE = false;

    /* An object stands at a count, and `next` moves it on by one. Here all steps are alike. */
    KERNEL_METHOD quadratic(const struct iteration &, uint64_t)
    {
    }

    KERNEL_METHOD void next()
    {
    }

    /* Says where on its reference the sample is, for a formula that needs more of it than Z. */
    template <typename tables> KERNEL_METHOD void follow(const tables &, uint32_t, bool)
    {
    }

    KERNEL_METHOD int32_t degree() const
    {
        return 2;
    }

    /* The reference orbit that starts from 0 with this step. */
    KERNEL_METHOD int critical_orbit() const
    {
        return ORBIT_CRITICAL;
    }

    template <typename T> KERNEL_METHOD static jacobian<T> times_identity(T factor)
    {
        return { factor, T(0) };
    }

    /* Takes dz/dc from the Jacobian of a sample that escaped. */
    KERNEL_METHOD static void report_derivative(struct escape *escape, jacobian<real> dz)
    {
        escape->dx = dz.x, escape->dy = dz.y;
    }

    /* ---- Direct iteration ---- */

    template <typename T> KERNEL_METHOD complex<T> step(complex<T> z, complex<T> c) const
    {
        return { fma(-z.y, z.y, fma(z.x, z.x, c.x)), fma(z.x + z.x, z.y, c.y) };
    }

    /* dz ← 2z·dz + dc, with z from before the step. */
    template <typename T>
    KERNEL_METHOD jacobian<T> differentiate(jacobian<T> dz, complex<T> z, T dc) const
    {
        return multiply_add_real(z + z, dz, dc);
    }

    /* The main cardioid, q(q + x − ¼) < y²/4 with q = |c − ¼|², and the disc |c + 1| < ¼. */
    KERNEL_METHOD static bool is_known_interior(complex<real> c)
    {
        const real quarter = 0.25f;
        real from_cusp = c.x - quarter, from_disc = c.x + 1, y2 = c.y * c.y;
        real q = fma(from_cusp, from_cusp, y2);
        return (q * (q + from_cusp) < quarter * y2) |
               (fma(from_disc, from_disc, y2) < quarter * quarter);
    }

    /* ---- Perturbation (K. I. Martin, 2013): (Z + z)² − Z² = (2Z + z)·z ---- */

    /* One step of z and, unless it is NULL, of dz. */
    template <typename T>
    KERNEL_METHOD complex<T> perturb(complex<T> Z, complex<T> z, complex<T> c, jacobian<T> *dz,
                                     T dc) const
    {
        complex<T> sum = { fma(T(2), Z.x, z.x), fma(T(2), Z.y, z.y) };
        if (dz)
            *dz = multiply_add_real(sum + z, *dz, dc);
        return multiply_add(sum, z, c);
    }

    /* The same in floatexp, before c is added. */
    KERNEL_METHOD extended perturb(extended Z, extended z) const
    {
        return floatexp_multiply(floatexp_add(floatexp_twice(Z), z), z);
    }

    KERNEL_METHOD extended_jacobian jacobian_at(extended Z) const
    {
        return floatexp_twice(Z);
    }

    KERNEL_METHOD extended_jacobian jacobian_at(extended Z, extended z) const
    {
        return jacobian_at(floatexp_add(Z, z));
    }

    /* The exponent below which a step of z is linear to that many bits: |z²| < 2^-bits·|Z·z|. */
    KERNEL_METHOD int64_t linear_radius(extended Z, int32_t bits) const
    {
        return floatexp_log2(Z) - bits;
    }

  private:
    template <typename T>
    KERNEL_METHOD static complex<T> multiply_add_real(complex<T> a, complex<T> b, T c)
    {
        return { fma(a.x, b.x, fma(-a.y, b.y, c)), fma(a.x, b.y, a.y * b.x) };
    }
};
