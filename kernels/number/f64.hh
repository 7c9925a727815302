#pragma once

#include "kernels/number/number.hh"

template <> struct number<double> {
    using floatexp = struct floatexp;

    static constexpr int32_t DIGITS = DBL_MANT_DIG;

    /* The difference between the magnitude keys of 2x and x. */
    static constexpr int32_t KEY_OCTAVE = 1 << 20;

    /* Plain numbers are trusted from 2^this up. Near a minibrot one step squares a value, and its
     * norm squares it again: 2⁻⁸⁰⁰ is still normal. */
    static constexpr int32_t PLAIN_EXPONENT = -200;

    /* Whether the range is so short that a run of plain steps must be watched for leaving it. */
    static constexpr bool HAS_SHORT_RANGE = false;

    /* A norm this close to bailout², relatively, may have been rounded to the wrong side of it. */
    static constexpr double BRINK = 0x1p-40;

    KERNEL_METHOD static double power_of_two(int32_t exponent)
    {
        return ::power_of_two(exponent);
    }
};
