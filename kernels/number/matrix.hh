/* Real 2×2 matrices, as the Jacobians of maps that are not conformal. */
#pragma once

#include "kernels/number/f32.hh"
#include "kernels/number/f64.hh"

/* Its columns: what becomes of 1, and of i. */
template <typename T> struct matrix {
    complex<T> by_x, by_y;
};

template <typename T> KERNEL_FN complex<T> operator*(complex<T> a, complex<T> b)
{
    return { fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x) };
}

template <typename T> KERNEL_FN matrix<T> operator+(matrix<T> a, matrix<T> b)
{
    return { a.by_x + b.by_x, a.by_y + b.by_y };
}

/* The matrix, and then multiplication by a complex number. */
template <typename T> KERNEL_FN matrix<T> operator*(complex<T> a, matrix<T> b)
{
    return { a * b.by_x, a * b.by_y };
}

template <typename T> KERNEL_FN complex<T> apply(matrix<T> a, complex<T> b)
{
    return { fma(a.by_x.x, b.x, a.by_y.x * b.y), fma(a.by_x.y, b.x, a.by_y.y * b.y) };
}

/* A matrix times 2^exponent, with the functions of floatexp.h. It is normal if its largest entry is
 * in [1, 2). */
template <typename real> struct matrix_exp : matrix<real> {
    int32_t exponent;
};

template <typename real> KERNEL_FN matrix_exp<real> with_exponent(matrix<real> a, int32_t exponent)
{
    return { a, exponent };
}

template <typename real> KERNEL_FN matrix<real> mantissa_of(matrix_exp<real> a)
{
    return a;
}

template <typename real>
KERNEL_FN matrix_exp<real> floatexp_scaled(matrix_exp<real> a, real scale, int32_t exponent)
{
    return { { { a.by_x.x * scale, a.by_x.y * scale }, { a.by_y.x * scale, a.by_y.y * scale } },
             exponent };
}

template <typename real>
KERNEL_FN matrix_exp<real> floatexp_at(matrix_exp<real> a, int32_t exponent)
{
    return floatexp_scaled(a, number<real>::power_of_two(a.exponent - exponent), exponent);
}

template <typename real> KERNEL_FN matrix_exp<real> floatexp_normal(matrix_exp<real> a)
{
    complex<real> larger = magnitude_key(a.by_x) > magnitude_key(a.by_y) ? a.by_x : a.by_y;
    int32_t exponent = floatexp_normal(with_exponent(larger, a.exponent)).exponent;
    return exponent == -FLOATEXP_RANGE ? matrix_exp<real>{ {}, exponent }
                                       : floatexp_at(a, exponent);
}

template <typename real>
KERNEL_FN matrix_exp<real> floatexp_add(matrix_exp<real> a, matrix_exp<real> b)
{
    int32_t exponent = a.exponent > b.exponent ? a.exponent : b.exponent;
    return { mantissa_of(floatexp_at(a, exponent)) + mantissa_of(floatexp_at(b, exponent)),
             exponent };
}

template <typename real>
KERNEL_FN floatexp_t<real> floatexp_multiply(matrix_exp<real> a, floatexp_t<real> b)
{
    return with_exponent(apply<real>(a, mantissa_of(b)), a.exponent + b.exponent);
}

template <typename real>
KERNEL_FN matrix_exp<real> floatexp_multiply(floatexp_t<real> a, matrix_exp<real> b)
{
    return { mantissa_of(a) * mantissa_of(b), a.exponent + b.exponent };
}

template <typename real>
KERNEL_FN matrix_exp<real> floatexp_multiply(matrix_exp<real> a, matrix_exp<real> b)
{
    return { { apply<real>(a, b.by_x), apply<real>(a, b.by_y) }, a.exponent + b.exponent };
}

/* a·b + c, normal. b and c are both vectors or both matrices. */
template <typename real, typename extended>
KERNEL_FN extended floatexp_multiply_add(matrix_exp<real> a, extended b, extended c)
{
    return floatexp_normal(floatexp_add(floatexp_multiply(a, b), c));
}

/* A matrix is z ↦ p·z + q·z̄, and its singular values are |p| + |q| and ||p| − |q||. */
template <typename real> KERNEL_FN complex<real> singular_values(matrix<real> a)
{
    real p = sqrt(norm(complex<real>{ a.by_x.x + a.by_y.y, a.by_x.y - a.by_y.x })) / 2;
    real q = sqrt(norm(complex<real>{ a.by_x.x - a.by_y.y, a.by_x.y + a.by_y.x })) / 2;
    return { p + q, fabs(p - q) };
}

/* log₂ of the most that a normal matrix lengthens any vector, rounded up. */
template <typename real> KERNEL_FN int32_t floatexp_log2(matrix_exp<real> a)
{
    real largest = singular_values<real>(a).x;
    return a.exponent + (largest > 1) + (largest > 2);
}

template <typename real> KERNEL_FN matrix_exp<real> rounded_to(matrix_exp<double> a)
{
    matrix<real> rounded = { { (real)a.by_x.x, (real)a.by_x.y },
                             { (real)a.by_y.x, (real)a.by_y.y } };
    return floatexp_normal(with_exponent(rounded, a.exponent));
}
