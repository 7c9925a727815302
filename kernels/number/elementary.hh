/* Real elementary functions in f32 and f64, to a few units in the last place. Every operation is
 * one that IEEE 754 rounds exactly, so every device gives the same bits. Each function reduces its
 * argument and sums a Taylor series, whose length follows the type. */
#pragma once

#include "kernels/number/f32.hh"
#include "kernels/number/f64.hh"

/* Too long to copy into each caller. */
#ifdef __CUDACC__
#define OUTLINED_FN static inline __host__ __device__ __noinline__
#else
#define OUTLINED_FN static __attribute__((noinline, unused))
#endif

/* The exponent of 0, and that of what is not finite. Sums of a few still fit 32 bits. */
constexpr int32_t NO_EXPONENT = -(1 << 28), INFINITE_EXPONENT = 1 << 28;

/* ⌊log₂ |x|⌋. Subnormal numbers count as 0. */
KERNEL_FN int32_t exponent_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t biased = (int32_t)(bits >> 52 & 0x7ff);
    return biased == 0 ? NO_EXPONENT : biased == 0x7ff ? INFINITE_EXPONENT : biased - 1023;
}

KERNEL_FN int32_t exponent_of(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t biased = (int32_t)(bits >> 23 & 0xff);
    return biased == 0 ? NO_EXPONENT : biased == 0xff ? INFINITE_EXPONENT : biased - 127;
}

/* x·2ⁿ, in two steps, since 2ⁿ alone may be out of range. */
template <typename real> KERNEL_FN real scaled(real x, int32_t n)
{
    return x * number<real>::power_of_two(n / 2) * number<real>::power_of_two(n - n / 2);
}

KERNEL_FN bool is_negative(double x)
{
    return x < 0;
}

KERNEL_FN bool is_negative(float x)
{
    return x < 0;
}

/* x rounded to the type of `like`, and for a number of any length to its precision. */
template <typename real> KERNEL_FN real number_like(real, double x)
{
    return (real)x;
}

template <typename real> constexpr bool IS_F64 = sizeof(real) == sizeof(double);

template <int n> constexpr double FACTORIAL = n *FACTORIAL<n - 1>;
template <> inline constexpr double FACTORIAL<0> = 1;

/* 1/first! + x/(first + 2)! + x²/(first + 4)! + …, up to last!. At x = ±t² that is the even or the
 * odd part of eᵗ or of eⁱᵗ, over its first power. */
template <int first, int last, typename real> KERNEL_FN real factorial_series(real x)
{
    constexpr real coefficient = (real)(1 / FACTORIAL<first>);
    if constexpr (first + 2 > last)
        return coefficient;
    else
        return fma(factorial_series<first + 2, last>(x), x, coefficient);
}

/* 1 + x/3 + x²/5 + …, for |x| < 0.04. Times t, it is atanh t at x = t² and atan t at x = −t². */
template <typename real> KERNEL_FN real arctangent_series(real x)
{
    real sum = 0;
    UNROLLED
    for (int n = IS_F64<real> ? 23 : 9; n > 0; n -= 2)
        sum = fma(sum, x, (real)(1.0 / n));
    return sum;
}

/* x − k·(high + low), for a constant that two doubles hold (Cody and Waite, 1980). */
template <typename real> KERNEL_FN real less_multiple(real x, real k, double high, double low)
{
    return fma(-k, (real)(high - (real)high + low), fma(-k, (real)high, x));
}

template <typename real> struct even_and_odd {
    real even, odd;
};

/* cosh t and sinh t, where x = t + k·ln 2 and |t| ≤ ½ ln 2. */
template <typename real> KERNEL_FN even_and_odd<real> reduced_exponential(real x, int32_t *k)
{
    constexpr int last = IS_F64<real> ? 13 : 7;
    const real most = IS_F64<real> ? 1 << 27 : 1 << 9;
    x = x > most ? most : x < -most ? -most : x;
    real whole = rint(x * (real)M_LOG2E),
         t = less_multiple(x, whole, M_LN2, 2.3190468138462996e-17);
    *k = exponent_of(whole) < INFINITE_EXPONENT ? (int32_t)whole : 0;
    return { factorial_series<0, last>(t * t), t * factorial_series<1, last>(t * t) };
}

template <typename real> OUTLINED_FN real real_exp(real x)
{
    int32_t k;
    auto [even, odd] = reduced_exponential(x, &k);
    return scaled(even + odd, k);
}

/* cosh x and sinh x. */
template <typename real> OUTLINED_FN even_and_odd<real> real_hyperbolic(real x)
{
    int32_t k;
    auto [even, odd] = reduced_exponential(x, &k);
    if (k == 0)
        return { even, odd };
    real rising = scaled(even + odd, k - 1), falling = scaled(even - odd, -k - 1);
    return { rising + falling, rising - falling };
}

/* cos x and sin x. An x whose last place is most of a turn has no phase, and counts as 0. */
template <typename real> OUTLINED_FN even_and_odd<real> real_circular(real x)
{
    constexpr int last = IS_F64<real> ? 17 : 10;
    x = exponent_of(x) < number<real>::DIGITS - 3 ? x : x * 0;
    real quarters = rint(x * (real)M_2_PI);
    real t = less_multiple(x, quarters, M_PI_2, 6.123233995736766e-17);
    real cosine = factorial_series<0, last>(-t * t), sine = t * factorial_series<1, last>(-t * t);
    real quadrant = quarters - 4 * floor(quarters / 4);
    return quadrant == 0   ? even_and_odd<real>{ cosine, sine }
           : quadrant == 1 ? even_and_odd<real>{ -sine, cosine }
           : quadrant == 2 ? even_and_odd<real>{ -cosine, -sine }
                           : even_and_odd<real>{ sine, -cosine };
}

/* ln (x·2ⁿ), for x that is not negative. ln m = 2·atanh((m − 1) / (m + 1)). */
template <typename real> OUTLINED_FN real real_log(real x, int32_t n)
{
    int32_t exponent = exponent_of(x * (real)M_SQRT2);
    if (exponent == NO_EXPONENT || exponent == INFINITE_EXPONENT)
        return exponent < 0 ? -(real)INFINITY : x;
    real m = scaled(x, -exponent), t = (m - 1) / (m + 1);
    return fma((real)(exponent + n), (real)M_LN2, 2 * t * arctangent_series(t * t));
}

/* The argument of x + iy, above −π and up to π; 0 at 0. Reflections bring it into the first octant,
 * and tan ½θ = t / (1 + √(1 + t²)) twice more to within π/16 of 0. */
template <typename real> OUTLINED_FN real real_angle(real x, real y)
{
    real across = fabs(x), along = fabs(y);
    real t = across < along ? across / along : along == 0 ? along : along / across;
    t /= 1 + sqrt(fma(t, t, real(1)));
    t /= 1 + sqrt(fma(t, t, real(1)));
    real angle = 4 * t * arctangent_series(-t * t);
    angle = across < along ? (real)M_PI_2 - angle : angle;
    angle = x < 0 ? (real)M_PI - angle : angle;
    return y < 0 ? -angle : angle;
}
