/* Complex floatexp: a floating-point mantissa for each part, and one integer exponent for both.
 * It has the precision of its mantissa at any depth. */
#pragma once

#include <float.h>
#include <string.h>

#include "kernels/compat.h"

/* Anything smaller than 2^-FLOATEXP_RANGE is zero. Three such exponents still add up in 32 bits. */
#define FLOATEXP_RANGE (1 << 29)

/* (x + iy)·2^exponent. It is normal if the larger of |x| and |y| is in [1, 2), or if it is zero
 * with the exponent -FLOATEXP_RANGE. Sums and products are left as they come. */
struct floatexp {
    double x, y;
    int32_t exponent;
};

KERNEL_FN int32_t clamp_exponent(int32_t value, int32_t least, int32_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* 0 below the normal doubles, and the largest power above them. */
KERNEL_FN double power_of_two(int32_t exponent)
{
    uint64_t bits = (uint64_t)clamp_exponent(exponent + 1023, 0, 2046) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* The upper 32 bits of max(|x|, |y|). Keys are ordered as the sizes are, their difference is about
 * the logarithm of a ratio, and they leave a GPU's f64 units free. */
KERNEL_FN int32_t magnitude_key(double x, double y)
{
#ifdef __CUDA_ARCH__
    /* Read as floats they keep their order, and take one instruction. */
    return __float_as_int(
        fmaxf(fabsf(__int_as_float(__double2hiint(x))), fabsf(__int_as_float(__double2hiint(y)))));
#else
    uint64_t of_x, of_y;
    memcpy(&of_x, &x, sizeof of_x);
    memcpy(&of_y, &y, sizeof of_y);
    return (int32_t)((of_x << 1 > of_y << 1 ? of_x << 1 : of_y << 1) >> 33);
#endif
}

KERNEL_FN struct floatexp floatexp_of(double x, double y, int32_t exponent)
{
    struct floatexp made = { x, y, exponent };
    return made;
}

KERNEL_FN struct floatexp floatexp_zero(void)
{
    return floatexp_of(0, 0, -FLOATEXP_RANGE);
}

#define REAL double
#define FLOATEXP struct floatexp
#define POWER_OF_TWO power_of_two
#define EXPONENT_BIAS 1023
#define KEY_FRACTION_BITS 20
#include "kernels/number/floatexp_template.h"

KERNEL_FN struct floatexp floatexp_inverse(struct floatexp a)
{
    return floatexp_of(a.x / floatexp_norm(a), -a.y / floatexp_norm(a), -a.exponent);
}
