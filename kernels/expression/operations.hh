/* The functions of typed expressions, for a complex type C over any real type. Each f has:
 *
 *   value(a)         f(a)
 *   slope(a, v)      what its derivative at a is made from, given v = f(a)
 *   along(slope, t)  the derivative, applied to a tangent t */
#pragma once

#include "kernels/expression/expression.h"
#include "kernels/number/complex.hh"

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
        return { number_like(a.x, a.x < 0 ? -1 : 1), number_like(a.y, a.y < 0 ? -1 : 1) };
    }
    MEMBER C along(const C &signs, const C &t)
    {
        return { signs.x * t.x, signs.y * t.y };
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
};

/* The logarithm in aᵇ = exp(b·log a). At 0 it is finite, but so low that 0ᵇ is 0, and 0⁰ is 1. */
struct base_function : log_function {
    MEMBER C value(const C &a)
    {
        return is_zero(a) ? complex_like(a, -0x1p60) : complex_log(a);
    }
};

struct exp_function : analytic_function {
    MEMBER C value(const C &a)
    {
        return complex_exp(a);
    }
    MEMBER C slope(const C &, const C &v)
    {
        return v;
    }
};

struct sinh_function : analytic_function {
    MEMBER C value(const C &a)
    {
        return complex_hyperbolic(a).odd;
    }
    MEMBER C slope(const C &a, const C &)
    {
        return complex_hyperbolic(a).even;
    }
};

struct cosh_function : analytic_function {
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
        C secant = reciprocal(complex_hyperbolic(a).even);
        return secant * secant;
    }
};

#undef MEMBER
