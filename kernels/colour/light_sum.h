/* Light in fixed point, whose sum over a pixel does not depend on the order of its samples. */
#pragma once

#include "kernels/colour/shading.h"

#define LIGHT_MAX ((1 << LIGHT_BITS) - 1)
#define LIGHT_FIELD_BITS 21 /* of one channel in a sum */
#define LIGHT_FIELD_MASK ((1u << LIGHT_FIELD_BITS) - 1)

/* One sample's, as three fields. */
KERNEL_FN uint64_t light_sum_of(struct rgb light)
{
    int32_t steps[4];
    VECTORISED
    for (int i = 0; i < 4; i++)
        steps[i] = (int32_t)fmaf(light.levels[i], LIGHT_MAX, 0.5f);
    return (uint64_t)steps[0] | (uint64_t)steps[1] << LIGHT_FIELD_BITS |
           (uint64_t)steps[2] << 2 * LIGHT_FIELD_BITS;
}

/* RGBX from the summed light of `count` samples. */
KERNEL_FN uint32_t pixel_of(const struct colour_tables *tables, uint64_t light, uint32_t count)
{
    uint32_t pixel = 0;
    for (int channel = 0; channel < 3; channel++) {
        uint32_t sum = (uint32_t)(light >> LIGHT_FIELD_BITS * channel) & LIGHT_FIELD_MASK;
        pixel |= (uint32_t)tables->srgb[count > 1 ? (sum + count / 2) / count : sum] << 8 * channel;
    }
    return pixel;
}
