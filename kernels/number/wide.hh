/* A real number with the digits of f64 and an exponent of its own, and the functions of
 * elementary.hh for it. Unlike in a floatexp, a part of a complex number keeps its digits however
 * small it is beside the other. */
#pragma once

#include "kernels/number/complex.hh"

/* Beyond 2^±this, a number is infinite or 0. */
constexpr int32_t WIDE_RANGE = 1 << 27;

/* mantissa·2^exponent. The exponent is the multiple of 512 that brings the mantissa within 2^±256,
 * or 0 if that is 0 or not finite. So most numbers are their mantissas, and each has one form. */
struct wide {
    double mantissa;
    int32_t exponent;

    wide() = default;
    KERNEL_METHOD wide(double its_mantissa, int32_t its_exponent)
        : mantissa(its_mantissa), exponent(its_exponent)
    {
    }
    KERNEL_METHOD explicit wide(double x);
};

/* x·2ⁿ */
OUTLINED_FN wide wide_of(double x, int32_t n)
{
    int32_t own = exponent_of(x), total = own + n;
    if (own == INFINITE_EXPONENT)
        return { x, 0 };
    if (own == NO_EXPONENT || total < -WIDE_RANGE)
        return { 0.0, 0 };
    if (total > WIDE_RANGE)
        return { x * INFINITY, 0 };
    int32_t exponent = (total + 256) & ~511;
    return { exponent == n ? x : scaled(x, n - exponent), exponent };
}

KERNEL_METHOD wide::wide(double x) : wide(x, 0)
{
    if (x != 0 && !(fabs(x) >= 0x1p-256 && fabs(x) < 0x1p256))
        *this = wide_of(x, 0);
}

KERNEL_FN double to_double(double x)
{
    return x;
}

OUTLINED_FN double to_far_double(wide a)
{
    return scaled(a.mantissa, a.exponent);
}

KERNEL_FN double to_double(wide a)
{
    return a.exponent ? to_far_double(a) : a.mantissa;
}

KERNEL_FN int32_t exponent_of(wide a)
{
    return exponent_of(a.mantissa) + a.exponent;
}

KERNEL_FN wide scaled(wide a, int32_t n)
{
    return wide_of(a.mantissa, a.exponent + n);
}

KERNEL_FN wide operator-(wide a)
{
    return { -a.mantissa, a.exponent };
}

OUTLINED_FN wide operator+(wide a, wide b)
{
    if (a.exponent == b.exponent)
        return wide_of(a.mantissa + b.mantissa, a.exponent);
    int32_t exponent = exponent_of(a) > exponent_of(b) ? a.exponent : b.exponent;
    return wide_of(scaled(a.mantissa, a.exponent - exponent) +
                       scaled(b.mantissa, b.exponent - exponent),
                   exponent);
}

KERNEL_FN wide operator-(wide a, wide b)
{
    return a + -b;
}

OUTLINED_FN wide operator*(wide a, wide b)
{
    return wide_of(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

OUTLINED_FN wide operator/(wide a, wide b)
{
    return wide_of(a.mantissa / b.mantissa, a.exponent - b.exponent);
}

KERNEL_FN wide fma(wide a, wide b, wide c)
{
    return a * b + c;
}

KERNEL_FN wide fabs(wide a)
{
    return { fabs(a.mantissa), a.exponent };
}

KERNEL_FN wide sqrt(wide a)
{
    return wide_of(sqrt(a.mantissa), a.exponent / 2);
}

KERNEL_FN bool operator==(wide a, wide b)
{
    return a.mantissa == b.mantissa && a.exponent == b.exponent;
}

KERNEL_FN bool is_negative(wide a)
{
    return a.mantissa < 0;
}

/* ---- Complex numbers. Each would be copied hundreds of times if it were inlined. ---- */

OUTLINED_FN int32_t exponent_of(complex<wide> a)
{
    return exponent_of<wide>(a);
}

OUTLINED_FN complex<wide> operator+(complex<wide> a, complex<wide> b)
{
    return operator+<wide>(a, b);
}

OUTLINED_FN complex<wide> operator*(complex<wide> a, complex<wide> b)
{
    return { a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
}

KERNEL_FN complex<wide> operator-(const complex<wide> &a, const complex<wide> &b)
{
    return a + -b;
}

KERNEL_FN complex<wide> multiply_add(complex<wide> a, complex<wide> b, complex<wide> c)
{
    return a * b + c;
}

OUTLINED_FN complex<wide> apply(matrix<wide> a, complex<wide> b)
{
    return apply<wide>(a, b);
}

OUTLINED_FN complex<wide> reciprocal(complex<wide> a)
{
    return complex<wide>{ a.x, -a.y } * (wide(1.0) / norm(a));
}

/* ---- Elementary functions. Near 0, each odd one is its argument. ---- */

OUTLINED_FN wide real_exp(wide x)
{
    int32_t k;
    auto [even, odd] = reduced_exponential(to_double(x), &k);
    return wide_of(even + odd, k);
}

OUTLINED_FN even_and_odd<wide> real_hyperbolic(wide x)
{
    if (exponent_of(x) > 6) {
        wide half = scaled(real_exp(fabs(x)), -1);
        return { half, is_negative(x) ? -half : half };
    }
    auto [even, odd] = real_hyperbolic(to_double(x));
    return { wide(even), x.exponent < 0 ? x : wide(odd) };
}

OUTLINED_FN even_and_odd<wide> real_circular(wide x)
{
    auto [cosine, sine] = real_circular(x.exponent ? 0 : x.mantissa);
    return { wide(cosine), x.exponent < 0 ? x : wide(sine) };
}

KERNEL_FN wide real_log(wide x, int32_t n)
{
    return wide(real_log(x.mantissa, x.exponent + n));
}

OUTLINED_FN wide real_angle(wide x, wide y)
{
    int32_t of_x = exponent_of(x), of_y = exponent_of(y), n = of_x > of_y ? of_x : of_y;
    if (of_y < of_x - 256) /* and the side of the cut must not underflow */
        return is_negative(x) ? wide(is_negative(y) ? -M_PI : M_PI) : y / x;
    return wide(real_angle(to_double(scaled(x, -n)), to_double(scaled(y, -n))));
}

/* ---- Between the types ---- */

template <typename to> KERNEL_FN to converted(double x)
{
    return to(x);
}

template <typename to> KERNEL_FN to converted(wide x)
{
    if constexpr (sizeof(to) == sizeof(double))
        return to_double(x);
    else
        return x;
}

template <typename to, typename from> KERNEL_FN complex<to> converted(const complex<from> &a)
{
    return { converted<to>(a.x), converted<to>(a.y) };
}

template <typename to, typename from> KERNEL_FN matrix<to> converted(const matrix<from> &a)
{
    return { converted<to>(a.by_x), converted<to>(a.by_y) };
}
