/* Complex arithmetic over any real type that has the functions of elementary.hh. Branch cuts lie
 * along the negative axis, which belongs to the upper side whatever the sign of its zero. */
#pragma once

#include "kernels/number/elementary.hh"
#include "kernels/number/matrix.hh"

template <typename T> KERNEL_FN complex<T> operator-(const complex<T> &a, const complex<T> &b)
{
    return { a.x - b.x, a.y - b.y };
}

template <typename T> KERNEL_FN complex<T> operator-(const complex<T> &a)
{
    return { -a.x, -a.y };
}

template <typename T> KERNEL_FN complex<T> operator*(const complex<T> &a, const T &b)
{
    return { a.x * b, a.y * b };
}

template <typename T> KERNEL_FN complex<T> complex_like(const complex<T> &like, double x)
{
    return { number_like(like.x, x), number_like(like.x, 0) };
}

template <typename T> KERNEL_FN complex<T> on_real_axis(const T &x)
{
    return { x, number_like(x, 0) };
}

/* That of the larger part. */
template <typename T> KERNEL_FN int32_t exponent_of(const complex<T> &a)
{
    int32_t of_x = exponent_of(a.x), of_y = exponent_of(a.y);
    return of_x > of_y ? of_x : of_y;
}

template <typename T> KERNEL_FN bool is_finite(const T &a)
{
    return exponent_of(a) < INFINITE_EXPONENT;
}

template <typename T> KERNEL_FN bool is_zero(const T &a)
{
    return exponent_of(a) == NO_EXPONENT;
}

template <typename T> KERNEL_FN complex<T> scaled(complex<T> a, int32_t n)
{
    return { scaled(a.x, n), scaled(a.y, n) };
}

/* The n for which the norm of a/2ⁿ is far from overflow and underflow. Mostly it is 0. */
template <typename T> KERNEL_FN int32_t safe_scale(const complex<T> &a)
{
    int32_t n = exponent_of(a);
    return (n > -60 && n < 60) || n == NO_EXPONENT || n == INFINITE_EXPONENT ? 0 : n;
}

template <typename T> KERNEL_FN T modulus(const complex<T> &a)
{
    int32_t n = safe_scale(a);
    return n ? scaled(sqrt(norm(scaled(a, -n))), n) : sqrt(norm(a));
}

template <typename T> KERNEL_FN complex<T> reciprocal(const complex<T> &a)
{
    int32_t n = safe_scale(a);
    complex<T> b = n ? scaled(a, -n) : a;
    b = complex<T>{ b.x, -b.y } * (number_like(b.x, 1) / norm(b));
    return n ? scaled(b, -n) : b;
}

template <typename T> KERNEL_FN complex<T> complex_exp(const complex<T> &a)
{
    const even_and_odd<T> y = real_circular(a.y);
    return complex<T>{ y.even, y.odd } * real_exp(a.x);
}

template <typename T> KERNEL_FN complex<T> complex_log(const complex<T> &a)
{
    int32_t n = safe_scale(a);
    return { scaled(real_log(norm(scaled(a, -n)), 2 * n), -1), real_angle(a.x, a.y) };
}

/* The larger part is √((|a| + |x|) / 2), in which nothing cancels (Kahan, 1987). */
template <typename T> KERNEL_FN complex<T> complex_sqrt(const complex<T> &a)
{
    if (is_zero(a))
        return complex_like(a, 0);
    T larger = sqrt(scaled(modulus(a) + fabs(a.x), -1)), smaller = scaled(a.y / larger, -1);
    if (is_negative(a.x))
        return { fabs(smaller), is_negative(a.y) ? -larger : larger };
    return { larger, smaller };
}

/* cosh a and sinh a. */
template <typename T> KERNEL_FN even_and_odd<complex<T>> complex_hyperbolic(const complex<T> &a)
{
    const even_and_odd<T> x = real_hyperbolic(a.x), y = real_circular(a.y);
    return { { x.even * y.even, x.odd * y.odd }, { x.odd * y.even, x.even * y.odd } };
}

/* (sinh x·cosh x + i·sin y·cos y) / (sinh² x + cos² y), in which nothing cancels. */
template <typename T> KERNEL_FN complex<T> complex_tanh(const complex<T> &a)
{
    const even_and_odd<T> x = real_hyperbolic(a.x), y = real_circular(a.y);
    T divisor = fma(x.odd, x.odd, y.even * y.even);
    if (!is_finite(divisor) && is_finite(a))
        return complex_like(a, is_negative(a.x) ? -1 : 1);
    return { x.odd * x.even / divisor, y.odd * y.even / divisor };
}
