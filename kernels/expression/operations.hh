/* The functions of typed expressions, for a complex type C over any real type: f32, f64, wide, or
 * MPFR's. Each f has:
 *
 *   value(a)         f(a)
 *   slope(a, v)      what its derivative at a is made from, given v = f(a)
 *   along(slope, t)  the derivative, applied to a tangent t
 *   bend(site, d)    f(a + d) − f(a) − f′(a)·d, arranged so that nothing cancels
 *
 * The difference f(a + d) − f(a) is thus along(slope, d) + bend(site, d). typed/offset.hh says why
 * perturbation needs the two apart. */
#pragma once

#include "kernels/expression/expression.h"
#include "kernels/number/complex.hh"

/* A function at the reference orbit's argument. */
template <typename C> struct site {
    C a, value, slope;
};

enum bend_kind {
    BEND_SMOOTH, /* of the second order in d, as for every shorter d */
    BEND_FOLDED, /* right, but across a fold */
    BEND_FAR,    /* not known: d is large, or crosses a branch cut */
};

template <typename C> struct bend_of {
    enum bend_kind kind;
    C amount;
};

/* Below 2^this, both parts are short enough for the series here. */
constexpr int32_t SERIES_EXPONENT = -5;

/* 1/divisors[0] + x/divisors[1] + x²/divisors[2] + … */
template <typename C, size_t terms>
KERNEL_FN C power_series(const C &x, const double (&divisors)[terms])
{
    C sum = complex_like(x, 1 / divisors[terms - 1]);
    UNROLLED
    for (size_t n = terms - 1; n > 0; n--)
        sum = multiply_add(sum, x, complex_like(x, 1 / divisors[n - 1]));
    return sum;
}

/* cosh d − 1 and sinh d − d. */
template <typename C> OUTLINED_FN even_and_odd<C> hyperbolic_bends(const C &d)
{
    C square = d * d;
    return { square * power_series(square, { 2, 24, 720, 40320, 3628800 }),
             square * d * power_series(square, { 6, 120, 5040, 362880, 39916800 }) };
}

/* Whether d is short beside a, and a + d lies on the same side of the negative axis. */
template <typename C> KERNEL_FN bool stays_on_branch(const C &a, const C &d)
{
    return exponent_of(d) < exponent_of(a) + SERIES_EXPONENT &&
           !(is_negative(a.x) && is_negative(a.y) != is_negative(a.y + d.y));
}

#define MEMBER template <typename C> KERNEL_METHOD static

/* ---- Linear over the reals: each is its own derivative ---- */

template <typename function> struct linear_function {
    MEMBER C slope(const C &a, const C &)
    {
        return complex_like(a, 1);
    }
    MEMBER C along(const C &, const C &t)
    {
        return function::value(t);
    }
    MEMBER bend_of<C> bend(const site<C> &, const C &)
    {
        return { BEND_SMOOTH };
    }
};

struct conj_function : linear_function<conj_function> {
    MEMBER C value(const C &a)
    {
        return { a.x, -a.y };
    }
};

struct real_function : linear_function<real_function> {
    MEMBER C value(const C &a)
    {
        return on_real_axis(a.x);
    }
};

struct flip_function : linear_function<flip_function> {
    MEMBER C value(const C &a)
    {
        return { a.y, a.x };
    }
};

/* ---- Absolute values ---- */

struct abs_function {
    MEMBER C value(const C &a)
    {
        return { fabs(a.x), fabs(a.y) };
    }
    MEMBER C slope(const C &a, const C &)
    {
        return { number_like(a.x, is_negative(a.x) ? -1 : 1),
                 number_like(a.y, is_negative(a.y) ? -1 : 1) };
    }
    MEMBER C along(const C &signs, const C &t)
    {
        return { signs.x * t.x, signs.y * t.y };
    }
    /* With s the sign of a part, s·(a + d) is what the tangent gives. It is wrong if negative. */
    MEMBER bend_of<C> bend(const site<C> &at, const C &d)
    {
        C straight = along(at.slope, at.a + d), amount = value(straight) - straight;
        return { is_zero(amount) ? BEND_SMOOTH : BEND_FOLDED, amount };
    }
};

struct cabs_function {
    MEMBER C value(const C &a)
    {
        return on_real_axis(modulus(a));
    }
    MEMBER C slope(const C &a, const C &v) /* turns a onto the positive axis */
    {
        return { a.x / v.x, -a.y / v.x };
    }
    MEMBER C along(const C &turn, const C &t)
    {
        return on_real_axis((turn * t).x);
    }
    /* With a + d turned to x + iy, |x + iy| − x = y² / (|x + iy| + x). */
    MEMBER bend_of<C> bend(const site<C> &at, const C &d)
    {
        if (exponent_of(d) >= exponent_of(at.a) + SERIES_EXPONENT)
            return { BEND_FAR };
        C turned = multiply_add(at.slope, d, at.value);
        return { BEND_SMOOTH, on_real_axis(turned.y * turned.y / (modulus(turned) + turned.x)) };
    }
};

/* ---- Analytic: the slope is f′(a) ---- */

struct analytic_function {
    MEMBER C along(const C &slope, const C &t)
    {
        return slope * t;
    }
};

struct recip_function : analytic_function {
    MEMBER C value(const C &a)
    {
        return reciprocal(a);
    }
    MEMBER C slope(const C &, const C &v)
    {
        return -(v * v);
    }
    /* (d/a)² / (a + d) */
    MEMBER bend_of<C> bend(const site<C> &at, const C &d)
    {
        if (exponent_of(d) >= exponent_of(at.a) + SERIES_EXPONENT)
            return { BEND_FAR };
        C ratio = d * at.value;
        return { BEND_SMOOTH, ratio * ratio * reciprocal(at.a + d) };
    }
};

struct sqrt_function : analytic_function {
    MEMBER C value(const C &a)
    {
        return complex_sqrt(a);
    }
    MEMBER C slope(const C &, const C &v)
    {
        return reciprocal(v + v);
    }
    /* −Δ² / 2√a, where the difference Δ is d / (√(a + d) + √a). */
    MEMBER bend_of<C> bend(const site<C> &at, const C &d)
    {
        if (!stays_on_branch(at.a, d))
            return { BEND_FAR };
        C difference = d * reciprocal(value(at.a + d) + at.value);
        return { BEND_SMOOTH, -(difference * difference * at.slope) };
    }
};

struct log_function : analytic_function {
    MEMBER C value(const C &a)
    {
        return complex_log(a);
    }
    MEMBER C slope(const C &a, const C &)
    {
        return reciprocal(a);
    }
    /* With x = d/a and s = x / (2 + x), log(1 + x) = 2·atanh s, and 2s − x = −x·s. */
    MEMBER bend_of<C> bend(const site<C> &at, const C &d)
    {
        if (!stays_on_branch(at.a, d))
            return { BEND_FAR };
        C x = d * at.slope, s = x * reciprocal(x + complex_like(x, 2)), square = s * s;
        return { BEND_SMOOTH,
                 s * (square * power_series(square, { 1.5, 2.5, 3.5, 4.5, 5.5 }) - x) };
    }
};

/* The logarithm in aᵇ = exp(b·log a). At 0 it is finite, but so low that 0ᵇ is 0, and 0⁰ is 1. */
struct base_function : log_function {
    MEMBER C value(const C &a)
    {
        return is_zero(a) ? complex_like(a, -0x1p60) : complex_log(a);
    }
};

/* Where f″ = f, f(a + d) = f(a)·cosh d + f′(a)·sinh d. */
struct exponential_function : analytic_function {
    MEMBER bend_of<C> bend(const site<C> &at, const C &d)
    {
        if (exponent_of(d) >= SERIES_EXPONENT)
            return { BEND_FAR };
        auto [even, odd] = hyperbolic_bends(d);
        return { BEND_SMOOTH, multiply_add(at.value, even, at.slope * odd) };
    }
};

struct exp_function : exponential_function {
    MEMBER C value(const C &a)
    {
        return complex_exp(a);
    }
    MEMBER C slope(const C &, const C &v)
    {
        return v;
    }
};

struct sinh_function : exponential_function {
    MEMBER C value(const C &a)
    {
        return complex_hyperbolic(a).odd;
    }
    MEMBER C slope(const C &a, const C &)
    {
        return complex_hyperbolic(a).even;
    }
};

struct cosh_function : exponential_function {
    MEMBER C value(const C &a)
    {
        return complex_hyperbolic(a).even;
    }
    MEMBER C slope(const C &a, const C &)
    {
        return complex_hyperbolic(a).odd;
    }
};

struct tanh_function : analytic_function {
    MEMBER C value(const C &a)
    {
        return complex_tanh(a);
    }
    MEMBER C slope(const C &a, const C &) /* 1 − v² would cancel */
    {
        C cosh = complex_hyperbolic(a).even, secant = reciprocal(cosh);
        return is_finite(cosh) ? secant * secant : complex_like(a, 0);
    }
    /* The difference is f′(a)·sinh d / (cosh d + tanh a·sinh d). Here that divisor is 1 + q. */
    MEMBER bend_of<C> bend(const site<C> &at, const C &d)
    {
        if (exponent_of(d) >= SERIES_EXPONENT)
            return { BEND_FAR };
        auto [even, odd] = hyperbolic_bends(d);
        C q = multiply_add(at.value, d + odd, even);
        if (exponent_of(q) >= SERIES_EXPONENT)
            return { BEND_FAR };
        return { BEND_SMOOTH, at.slope * (odd - d * q) * reciprocal(q + complex_like(q, 1)) };
    }
};

#undef MEMBER

/* Where a function has no derivative at 0, its slope there counts as 0. */
template <typename function, typename C> KERNEL_FN C slope_at(const C &a, const C &value)
{
    C slope = function::slope(a, value);
    return is_zero(a) && !is_finite(slope) ? a : slope;
}
