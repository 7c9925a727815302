/* Complex numbers with the precision of a double and an exponent of their own. */
#pragma once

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

#define KEY_OCTAVE (1 << 20)

/* The upper 32 bits of max(|x|, |y|). They order sizes, and leave a GPU's double units free. */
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

KERNEL_FN struct floatexp floatexp_normal(struct floatexp a)
{
    int32_t shift = (magnitude_key(a.x, a.y) >> 20) - 1023, exponent = a.exponent + shift;
    bool vanishes = shift == -1023 || exponent <= -FLOATEXP_RANGE;
    double scale = vanishes ? 0 : power_of_two(-shift);
    return floatexp_of(a.x * scale, a.y * scale,
                       vanishes                    ? -FLOATEXP_RANGE
                       : exponent > FLOATEXP_RANGE ? FLOATEXP_RANGE
                                                   : exponent);
}

/* The same number, written with another exponent. */
KERNEL_FN struct floatexp floatexp_at(struct floatexp a, int32_t exponent)
{
    double scale = power_of_two(a.exponent - exponent);
    return floatexp_of(a.x * scale, a.y * scale, exponent);
}

KERNEL_FN struct floatexp floatexp_twice(struct floatexp a)
{
    return floatexp_of(a.x, a.y, a.exponent + 1);
}

KERNEL_FN struct floatexp floatexp_add(struct floatexp a, struct floatexp b)
{
    int32_t exponent = a.exponent > b.exponent ? a.exponent : b.exponent;
    double scale = power_of_two(a.exponent - exponent);
    b = floatexp_at(b, exponent);
    return floatexp_of(fma(a.x, scale, b.x), fma(a.y, scale, b.y), exponent);
}

KERNEL_FN struct floatexp floatexp_multiply(struct floatexp a, struct floatexp b)
{
    return floatexp_of(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x),
                       a.exponent + b.exponent);
}

/* a·b + c, normal. */
KERNEL_FN struct floatexp floatexp_multiply_add(struct floatexp a, struct floatexp b,
                                                struct floatexp c)
{
    return floatexp_normal(floatexp_add(floatexp_multiply(a, b), c));
}

/* |a|², but for its exponent. */
KERNEL_FN double floatexp_norm(struct floatexp a)
{
    return fma(a.x, a.x, a.y * a.y);
}

/* log₂ |a| of a normal number, to the nearest whole. */
KERNEL_FN int32_t floatexp_log2(struct floatexp a)
{
    return a.exponent + (floatexp_norm(a) >= 2);
}
