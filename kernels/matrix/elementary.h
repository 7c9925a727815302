/* A power and an arcsine from operations that IEEE 754 defines exactly, good to a few units in the
 * last place. The C library's and CUDA's are better, but differ from each other. */
#pragma once

#include "kernels/compat.h"

/* Too long to copy into each cell of an unrolled tile. */
#ifdef __CUDACC__
#define LONG_KERNEL_FN static inline __host__ __device__ __noinline__
#else
#define LONG_KERNEL_FN static __attribute__((noinline, unused))
#endif

/* 1 + z/3 + z^2/5 + ..., for |z| < 0.04. Times t, it is atanh t at z = t^2 and atan t at -t^2. */
KERNEL_FN double odd_series(double z)
{
    double sum = 0;
    UNROLLED
    for (int n = 23; n > 0; n -= 2)
        sum = fma(sum, z, 1.0 / n);
    return sum;
}

/* e^t, for |t| < 0.35. */
KERNEL_FN double small_exponential(double t)
{
    double sum = 1;
    UNROLLED
    for (int n = 13; n > 0; n--)
        sum = fma(sum, t * (1.0 / n), 1.0);
    return sum;
}

/* x^p, for x that is not negative and p that is positive. */
LONG_KERNEL_FN double power(double x, double p)
{
    if (x == 0 || x == 1 || !isfinite(x))
        return x;
    int exponent;
    double mantissa = frexp(x, &exponent);
    if (mantissa < M_SQRT1_2) {
        mantissa *= 2;
        exponent--;
    }
    double t = (mantissa - 1) / (mantissa + 1);
    double log2_mantissa = 2 * M_LOG2E * t * odd_series(t * t);
    double whole = rint(p * (exponent + log2_mantissa));
    if (fabs(whole) > 1100) /* past the range of a double */
        return whole > 0 ? INFINITY : 0;
    double fraction = fma(p, log2_mantissa, fma(p, (double)exponent, -whole));
    return ldexp(small_exponential(fraction * M_LN2), (int)whole);
}

/* (x^p + y^p)^(1/p), for x and y that are not negative. As in hypot, the larger is factored out, so
 * that no power leaves the range of a double. */
LONG_KERNEL_FN double norm_of_two(double x, double y, double p)
{
    if (x == 0 || y == 0 || !isfinite(x) || !isfinite(y))
        return x + y;
    double larger = x > y ? x : y, smaller = x > y ? y : x;
    return larger * power(1 + power(smaller / larger, p), 1 / p);
}

/* The angle in [0, pi/2] whose sine has this square. */
LONG_KERNEL_FN double angle_of_squared_sine(double square)
{
    if (square >= 1)
        return M_PI_2;
    /* The tangent of half the angle, then of a quarter, then of an eighth. */
    double t = sqrt(square) / (1 + sqrt(1 - square));
    t /= 1 + sqrt(fma(t, t, 1.0));
    t /= 1 + sqrt(fma(t, t, 1.0));
    return 8 * t * odd_series(-t * t);
}
