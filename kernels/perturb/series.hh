/* The terms beyond the first in a BLA step of z² + c.
 *
 * Without c, a run of iterations is a polynomial in its first offset w. Linear BLA keeps one term,
 * and needs |z| < 2⁻³²·|Z|. Eight terms are as exact up to |z| ≈ |Z|/16, so they skip most of what
 * would be plain steps. Around a minibrot of period p they turn p iterations into one, as Imagina's
 * approximation transformation does with a single term, but also where the minibrot is too large
 * for that. The idea of a series for a whole period is knighty's (NanoMB, 2018).
 *
 *     z = a·w·(1 + q₁u + q₂u² + …) + b·c,        u = w / 2^w_radius
 */
#pragma once

#include "kernels/number/number.hh"

template <typename real, int terms> struct bla_series {
    complex<real> q[terms - 1]; /* q₁ first */

    /* The factor of a·w, and that of a in dz/dw. */
    template <bool wants_derivative>
    KERNEL_METHOD void evaluate(complex<real> u, complex<real> *factor,
                                complex<real> *derivative) const
    {
        complex<real> sum = q[terms - 2], by_u = {};
        UNROLLED
        for (int k = terms - 3; k >= -1; k--) {
            if (wants_derivative)
                by_u = multiply_add(by_u, u, sum);
            sum = multiply_add(sum, u, k < 0 ? complex<real>{ 1, 0 } : q[k]);
        }
        *factor = sum;
        *derivative = multiply_add(by_u, u, sum);
    }
};

/* For a formula whose steps are only linear. */
template <typename real> struct bla_series<real, 1> {
};
