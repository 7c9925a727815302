/* What templates use of a number type: number<real>, and complex and floatexp numbers made of it.
 * Each type has a file that specialises number<real> and overloads the functions of floatexp.h. */
#pragma once

#include "kernels/number/floatexp.h"

template <typename real> struct number;

template <typename real> using floatexp_t = typename number<real>::floatexp;

/* T is a number type or, on the CPU, a vector of one. */
template <typename T> struct complex {
    T x, y;
};

template <typename T> KERNEL_FN complex<T> operator+(complex<T> a, complex<T> b)
{
    return { a.x + b.x, a.y + b.y };
}

/* a·b + c */
template <typename T> KERNEL_FN complex<T> multiply_add(complex<T> a, complex<T> b, complex<T> c)
{
    return { fma(a.x, b.x, fma(-a.y, b.y, c.x)), fma(a.x, b.y, fma(a.y, b.x, c.y)) };
}

template <typename T> KERNEL_FN T norm(complex<T> a)
{
    return fma(a.x, a.x, a.y * a.y);
}

/* It must come before the templates: for a float they would not find a later one, and would take
 * that of double, whose keys have another scale. */
KERNEL_FN int32_t magnitude_key(float x, float y)
{
#ifdef __CUDA_ARCH__
    return __float_as_int(fmaxf(fabsf(x), fabsf(y)));
#else
    uint32_t of_x, of_y;
    memcpy(&of_x, &x, sizeof of_x);
    memcpy(&of_y, &y, sizeof of_y);
    return (int32_t)((of_x << 1 > of_y << 1 ? of_x << 1 : of_y << 1) >> 1);
#endif
}

template <typename T> KERNEL_FN auto magnitude_key(complex<T> a)
{
    return magnitude_key(a.x, a.y);
}

/* The key of 2^exponent. */
template <typename real> KERNEL_FN int32_t key_of_power(int32_t exponent)
{
    return magnitude_key(number<real>::power_of_two(exponent), real(0));
}

/* Between a floatexp and its mantissas. A formula with a 2×2 Jacobian overloads these too. */
template <typename real> KERNEL_FN floatexp_t<real> with_exponent(complex<real> a, int32_t exponent)
{
    return { a.x, a.y, exponent };
}

template <typename extended> KERNEL_FN auto mantissa_of(extended a) -> complex<decltype(a.x)>
{
    return { a.x, a.y };
}

/* The value in plain numbers, where it may underflow or overflow. */
template <typename extended> KERNEL_FN auto plain_of(extended a)
{
    return mantissa_of(floatexp_at(a, 0));
}

/* A number of the host's, normal. */
template <typename real> KERNEL_FN floatexp_t<real> rounded_to(struct floatexp a)
{
    return floatexp_normal(floatexp_t<real>{ (real)a.x, (real)a.y, a.exponent });
}
