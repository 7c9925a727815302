/* What the mergers of BLA steps share. */
#pragma once

#include <sys/param.h>

#include "kernels/number/f64.hh"

/* As radii. */
constexpr int32_t ALWAYS_VALID = 2 * FLOATEXP_RANGE, NEVER_VALID = -3 * FLOATEXP_RANGE;

/* a·b. The mergers are built for any processor, where fma() would be a call. */
KERNEL_FN complex<double> unfused(complex<double> a, complex<double> b)
{
    return { a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
}

/* Of a normal number, to within 6% of its size. */
KERNEL_FN int64_t upper_log2(struct floatexp a)
{
    double size = floatexp_norm(a);
    return (int64_t)a.exponent + (size > 1.125) + (size > 4.5);
}

/* a·2^exponent, which is at most about 1. What is negligible becomes 0, since subnormal numbers are
 * slow. */
KERNEL_FN complex<double> scaled_by(struct floatexp a, int64_t exponent)
{
    exponent += a.exponent;
    double factor = exponent < -64 ? 0 : power_of_two((int32_t)MIN(exponent, 0));
    return { a.x * factor, a.y * factor };
}
