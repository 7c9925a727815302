/* Double-float arithmetic (Dekker, 1971): a number as the sum of two f32, which has about 46 bits
 * and needs no f64 instruction. */
#pragma once

#include "kernels/number/portable_float.h"

struct float_pair {
    float high, low;
};

/* For the host, and for constants. */
KERNEL_FN struct float_pair pair_of_double(double x)
{
    struct float_pair pair = { (float)x, (float)(x - (float)x) };
    return pair;
}

KERNEL_FN struct float_pair pair_of(float x)
{
    struct float_pair pair = { x, 0 };
    return pair;
}

/* Exactly a + b (Knuth's two-sum). */
KERNEL_FN struct float_pair pair_sum(float a, float b)
{
    float sum = a + b, of_b = sum - a;
    struct float_pair pair = { sum, (a - (sum - of_b)) + (b - of_b) };
    return pair;
}

/* The same in half the operations, if a is 0 or no smaller than b (Dekker's fast two-sum). */
KERNEL_FN struct float_pair pair_ordered_sum(float a, float b)
{
    float sum = a + b;
    struct float_pair pair = { sum, b - (sum - a) };
    return pair;
}

/* Below 2⁵⁴. Its conversions are of 32 bits, which every vector unit has. */
KERNEL_FN struct float_pair pair_of_count(uint64_t count)
{
    int32_t upper = (int32_t)(count >> 24), lower = (int32_t)(count & 0xffffff);
    float high = (float)upper, rest = (float)(upper - (int32_t)high);
    return pair_ordered_sum(high * 0x1p24f, fmaf(rest, 0x1p24f, (float)lower));
}

KERNEL_FN struct float_pair pair_add(struct float_pair a, struct float_pair b)
{
    struct float_pair sum = pair_sum(a.high, b.high);
    return pair_ordered_sum(sum.high, sum.low + (a.low + b.low));
}

/* a − b, rounded to one float. */
KERNEL_FN float pair_difference(struct float_pair a, struct float_pair b)
{
    return (a.high - b.high) + (a.low - b.low);
}

KERNEL_FN struct float_pair pair_mul(struct float_pair a, struct float_pair b)
{
    float product = a.high * b.high, rest = fmaf(a.high, b.high, -product);
    return pair_ordered_sum(product, fmaf(a.high, b.low, fmaf(a.low, b.high, rest)));
}

/* This and the roots are one step of Newton's method from the f32 answer. */
KERNEL_FN struct float_pair pair_div(struct float_pair a, struct float_pair b)
{
    float quotient = a.high / b.high;
    return pair_ordered_sum(quotient, pair_difference(a, pair_mul(b, pair_of(quotient))) / b.high);
}

KERNEL_FN struct float_pair pair_sqrt(struct float_pair x)
{
    float root = sqrtf(x.high);
    return pair_ordered_sum(root, root > 0 ? (fmaf(-root, root, x.high) + x.low) / (2 * root) : 0);
}

KERNEL_FN struct float_pair pair_cbrt(struct float_pair x)
{
    if (x.high < 0x1p-90f)
        return pair_of(0);
    struct float_pair root = pair_of(portable_powf(x.high, 1.0f / 3)),
                      square = pair_mul(root, root);
    return pair_ordered_sum(root.high,
                            pair_difference(x, pair_mul(square, root)) / (3 * square.high));
}

/* ln(1 + x) for x ≥ 0, by the series of portable_log2f. Its terms from t⁶ on are below 2^−18, so
 * f32 serves for them. */
KERNEL_FN struct float_pair pair_log1p(struct float_pair x)
{
    x = pair_add(x, pair_of(1));
    int32_t exponent = nearest_exponent(x.high);
    struct float_pair mantissa = pair_mul(x, pair_of(power_of_twof(-exponent)));
    struct float_pair t = pair_div(pair_add(mantissa, pair_of(-1)), pair_add(mantissa, pair_of(1)));
    struct float_pair t2 = pair_mul(t, t);
    float s = t2.high;
    float tail =
        ((((s * (2.0f / 15) + 2.0f / 13) * s + 2.0f / 11) * s + 2.0f / 9) * s + 2.0f / 7) * s;
    struct float_pair series = pair_add(pair_of(tail), pair_of_double(2.0 / 5));
    series = pair_add(pair_mul(series, t2), pair_of_double(2.0 / 3));
    series = pair_add(pair_mul(series, t2), pair_of(2));
    return pair_add(pair_mul(t, series), pair_mul(pair_of((float)exponent), pair_of_double(M_LN2)));
}

/* x − ⌊x⌋, from 0 to just below 1. */
KERNEL_FN float pair_fraction(struct float_pair x)
{
    float sum = (x.high - floorf(x.high)) + (x.low - floorf(x.low));
    return clampf(sum - floorf(sum), 0, 1 - 0x1p-24f);
}
