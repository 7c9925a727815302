/* Elementary functions from operations that IEEE 754 rounds exactly, so that every device gives
 * the same bits. */
#pragma once

#include <string.h>

#include "kernels/compat.h"

/* To 1e-13, for positive x. It has no branch, so loops over it become vector code. */
KERNEL_FN double portable_log2(double x)
{
    const uint64_t one = UINT64_C(0x3ff0000000000000), root_half = UINT64_C(0x3fe6a09e667f3bcd);
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint64_t biased_exponent = (bits + (one - root_half)) >> 52;
    uint64_t mantissa_bits = bits + one - (biased_exponent << 52);
    uint64_t exponent_bits = biased_exponent | UINT64_C(0x4330000000000000); /* + 2^52 */
    double mantissa, exponent;
    memcpy(&mantissa, &mantissa_bits, sizeof mantissa);
    memcpy(&exponent, &exponent_bits, sizeof exponent);

    /* ln m = 2·atanh((m − 1) / (m + 1)) */
    double t = (mantissa - 1) / (mantissa + 1), t2 = t * t;
    double high = ((t2 * (1.0 / 15) + 1.0 / 13) * t2 + 1.0 / 11) * t2 + 1.0 / 9;
    double series = (((high * t2 + 1.0 / 7) * t2 + 1.0 / 5) * t2 + 1.0 / 3) * t2 + 1;
    return (exponent - (0x1p52 + 1023)) + 2 * M_LOG2E * t * series;
}
