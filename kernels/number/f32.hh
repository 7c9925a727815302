/* f64.hh says what each member of number<real> means. */
#pragma once

#include "kernels/number/number.hh"

struct floatexp32 {
    float x, y;
    int32_t exponent;
};

template <> struct number<float> {
    using floatexp = floatexp32;
    static constexpr int32_t KEY_OCTAVE = 1 << 23;
    static constexpr int32_t PLAIN_EXPONENT = -48; /* its square has 30 octaves to spare */
    static constexpr bool HAS_SHORT_RANGE = true;
    static constexpr float BRINK = 0x1p-18f;
    static constexpr int32_t BLA_BITS = 22; /* four times the rounding of one plain step */

    KERNEL_METHOD static float power_of_two(int32_t exponent)
    {
        uint32_t bits = (uint32_t)clamp_exponent(exponent + 127, 0, 254) << 23;
        float power;
        memcpy(&power, &bits, sizeof power);
        return power;
    }
};

KERNEL_FN int32_t magnitude_key(float x, float y)
{
#ifdef __CUDA_ARCH__
    return __float_as_int(fmaxf(fabsf(x), fabsf(y)));
#else
    uint32_t of_x, of_y;
    memcpy(&of_x, &x, sizeof of_x);
    memcpy(&of_y, &y, sizeof of_y);
    return (int32_t)((of_x << 1 > of_y << 1 ? of_x << 1 : of_y << 1) >> 1);
#endif
}

#define REAL float
#define FLOATEXP floatexp32
#define POWER_OF_TWO number<float>::power_of_two
#define EXPONENT_BIAS 127
#define KEY_FRACTION_BITS 23
#include "kernels/number/floatexp_template.h"
