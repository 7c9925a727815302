/* f64.hh says what each member of number<real> means. */
#pragma once

#include "kernels/number/number.hh"

struct floatexp32 {
    float x, y;
    int32_t exponent;
};

template <> struct number<float> {
    using floatexp = floatexp32;
    static constexpr int32_t DIGITS = FLT_MANT_DIG;
    static constexpr int32_t KEY_OCTAVE = 1 << 23;
    static constexpr int32_t PLAIN_EXPONENT = -48; /* its square has 30 octaves to spare */
    static constexpr bool HAS_SHORT_RANGE = true;
    static constexpr float BRINK = 0x1p-18f;

    KERNEL_METHOD static float power_of_two(int32_t exponent)
    {
        uint32_t bits = (uint32_t)clamp_exponent(exponent + 127, 0, 254) << 23;
        float power;
        memcpy(&power, &bits, sizeof power);
        return power;
    }
};

#define REAL float
#define FLOATEXP floatexp32
#define POWER_OF_TWO number<float>::power_of_two
#define EXPONENT_BIAS 127
#define KEY_FRACTION_BITS 23
#include "kernels/number/floatexp_template.h"
