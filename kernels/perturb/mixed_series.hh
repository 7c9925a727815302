/* A BLA step of z² + c with mixed terms in w and c.
 *
 * The steps of series.hh are linear in c, so they need |b·c| < 2⁻³²·|Z| all along. Where dZ/dC
 * grows slowly, no long one is valid. These have every term up to degree 8, and hold until both
 * |a·w| and |b·c| are about |Z|/64:
 *
 *     z = a·w·F(u, v) + b·c·H(v),        u = w / 2^w_radius,  v = c / 2^c_radius
 *
 * F and H have degree 7, and are 1 at 0. Since a and b stay floatexps of their own, each half keeps
 * its precision however small it is beside the other. Column j of F is its terms in vʲ. */
#pragma once

#include "kernels/formula/quadratic.hh"
#include "kernels/perturb/orbit.hh"

/* z² + c, for a reference with such steps. It has kernels of its own, so others pay nothing. */
template <typename real> struct mixed_quadratic : quadratic<real> {
    template <typename other> using in = mixed_quadratic<other>;

    KERNEL_METHOD mixed_quadratic(const struct iteration &iteration, uint64_t count)
        : quadratic<real>(iteration, count)
    {
    }
};

constexpr int MIXED_DEGREE = 7, MIXED_TERMS = (MIXED_DEGREE + 1) * (MIXED_DEGREE + 2) / 2;

/* Where the term uⁱ·vʲ lies, column by column. */
KERNEL_FN int term_at(int i, int j)
{
    return j * (2 * MIXED_DEGREE + 3 - j) / 2 + i;
}

/* A polynomial and its derivative, as Horner's rule builds them. */
template <typename real> struct horner {
    complex<real> value, derivative;

    KERNEL_METHOD void add(complex<real> x, complex<real> term)
    {
        derivative = multiply_add(derivative, x, value);
        value = multiply_add(value, x, term);
    }

    /* The derivative of x·value. */
    KERNEL_METHOD complex<real> slope(complex<real> x) const
    {
        return multiply_add(derivative, x, value);
    }
};

/* With F = F₀(u) + v·G(u, v). */
template <typename real> struct terms_in_c {
    horner<real> g, h;  /* in v */
    complex<real> by_u; /* ∂(u·G)/∂u */
};

template <typename real> struct alignas(16) bla_step<mixed_quadratic<real>> : bla_node {
    int32_t bits;        /* terms below 2^-this do not count */
    uint64_t iterations; /* `length` counts points, and a jump has none beneath it */
    int32_t c_scale;     /* the terms in vʲ are below 2^(j·(c.exponent − this)) */
    floatexp_t<real> start, a, b;
    stored_point<real> f[MIXED_TERMS], h[MIXED_DEGREE + 1];

    KERNEL_METHOD horner<real> column(int j, complex<real> u) const
    {
        horner<real> sum = { f[term_at(MIXED_DEGREE - j, j)].load() };
        UNROLLED
        for (int i = MIXED_DEGREE - 1; i >= 0; i--)
            if (i < MIXED_DEGREE - j)
                sum.add(u, f[term_at(i, j)].load());
        return sum;
    }

    /* (u·F₀(u) − U·F₀(U)) / (u − U), with nothing that cancels. */
    KERNEL_METHOD complex<real> secant(complex<real> u, complex<real> U) const
    {
        complex<real> at_U = f[MIXED_DEGREE].load(), sum = at_U;
        UNROLLED
        for (int i = MIXED_DEGREE - 1; i >= 0; i--) {
            at_U = multiply_add(at_U, U, f[i].load());
            sum = multiply_add(sum, u, at_U);
        }
        return sum;
    }

    /* Sums the columns beyond the first, as far as they count. Each is 2^fall times less than the
     * one before, and `spare` more bits are wanted. */
    KERNEL_METHOD terms_in_c<real> columns(complex<real> u, complex<real> v, int32_t fall,
                                           int32_t spare) const
    {
        terms_in_c<real> sums = {};
        UNROLLED
        for (int j = MIXED_DEGREE; j > 0; j--) {
            if (j * fall >= bits + spare)
                continue;
            horner<real> its = column(j, u);
            sums.g.add(v, its.value);
            sums.h.add(v, h[j].load());
            sums.by_u = multiply_add(sums.by_u, v, its.slope(u));
        }
        sums.h.add(v, { 1, 0 });
        return sums;
    }
};
