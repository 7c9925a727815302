/* Elementary functions in f32, to a few units in the last place. As in portable.h, every operation
 * is one that IEEE 754 rounds exactly. Angles are in turns, which reduce without error. */
#pragma once

#include <string.h>

#include "kernels/compat.h"

KERNEL_FN float clampf(float x, float low, float high)
{
    return x > low ? (x < high ? x : high) : low; /* NaN gives `low` */
}

/* 2^exponent, from −126 to 127. */
KERNEL_FN float power_of_twof(int32_t exponent)
{
    uint32_t bits = (uint32_t)(exponent + 127) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* The e for which x / 2^e is from √½ to √2. */
KERNEL_FN int32_t nearest_exponent(float x)
{
    const uint32_t one = 0x3f800000, root_half = 0x3f3504f3;
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (int32_t)((bits + (one - root_half)) >> 23) - 127;
}

/* For x from 2^−126 to 2^126. ln m = 2·atanh((m − 1) / (m + 1)). */
KERNEL_FN float portable_log2f(float x)
{
    int32_t exponent = nearest_exponent(x);
    float mantissa = x * power_of_twof(-exponent);
    float t = (mantissa - 1) / (mantissa + 1), t2 = t * t;
    float high = fmaf(fmaf(t2, 1.0f / 9, 1.0f / 7), t2, 1.0f / 5);
    float series = fmaf(high, t2 * t2, fmaf(t2, 1.0f / 3, 1));
    return fmaf((float)(2 * M_LOG2E) * t, series, (float)exponent);
}

/* For x from −126 to 126. Taylor's series, on at most half an octave. */
KERNEL_FN float portable_exp2f(float x)
{
    float whole = floorf(x + 0.5f), t = (x - whole) * (float)M_LN2;
    float high = ((t * (1.0f / 5040) + 1.0f / 720) * t + 1.0f / 120) * t + 1.0f / 24;
    return ((((high * t + 1.0f / 6) * t + 0.5f) * t + 1) * t + 1) * power_of_twof((int32_t)whole);
}

/* For positive x, and a result from 2^−126 to 2^126. */
KERNEL_FN float portable_powf(float x, float power)
{
    return portable_exp2f(power * portable_log2f(x));
}

/* cos 2πt = sin 2π(¼ − |t|) for |t| ≤ ½, by Taylor's series. */
KERNEL_FN float cos_of_turns(float turns)
{
    float x = (0.25f - fabsf(turns - floorf(turns + 0.5f))) * (float)(2 * M_PI), x2 = x * x;
    float high = (1.0f / 362880 - x2 * (1.0f / 39916800)) * x2 - 1.0f / 5040;
    return (((high * x2 + 1.0f / 120) * x2 - 1.0f / 6) * x2 + 1) * x;
}

/* The argument of x + iy, from 0 to 1; 0 at 0. Reflections bring it into the first octant, and
 * atan t = π/4 + atan((t − 1) / (t + 1)) within π/8 of 0, where Gregory's series is short. */
KERNEL_FN float turns_of(float x, float y)
{
    float across = fabsf(x), along = fabsf(y);
    float small = across < along ? across : along, large = across < along ? along : across;
    bool is_steep = small > (float)(M_SQRT2 - 1) * large;
    float t = is_steep ? (small - large) / (small + large) : large > 0 ? small / large : 0;
    float t2 = t * t, high = ((1.0f / 13 - t2 * (1.0f / 15)) * t2 - 1.0f / 11) * t2 + 1.0f / 9;
    float series = (((high * t2 - 1.0f / 7) * t2 + 1.0f / 5) * t2 - 1.0f / 3) * t2 + 1;
    float turns = t * series * (float)(0.5 / M_PI) + (is_steep ? 0.125f : 0);
    turns = across < along ? 0.25f - turns : turns;
    turns = x < 0 ? 0.5f - turns : turns;
    return y < 0 ? 1 - turns : turns;
}
