/* Linear light: a sample's, and the sum of a pixel's. */
#pragma once

#include "kernels/colour/shading.h"

#define LIGHT_MAX ((1 << LIGHT_BITS) - 1)
#define LIGHT_FIELD_BITS 21 /* of one channel in a sum */
#define LIGHT_FIELD_MASK ((1u << LIGHT_FIELD_BITS) - 1)

/* Linear light, as three fields. */
KERNEL_FN uint64_t light_of(const struct colour_tables *tables, double place, struct shade shade)
{
    int entry = (int)place;
    float blend = (float)(place - entry);
    const float *from = tables->palette[entry], *to = tables->palette[entry + 1];
    int steps[4];
    VECTORISED
    for (int channel = 0; channel < 4; channel++) {
        float level = fmaf(to[channel] - from[channel], blend, from[channel]);
        level = fmaf(level, shade.gain, shade.gloss);
        steps[channel] = (int)fmaf(level < 1 ? level : 1, LIGHT_MAX, 0.5f);
    }
    return (uint64_t)steps[0] | (uint64_t)steps[1] << LIGHT_FIELD_BITS |
           (uint64_t)steps[2] << 2 * LIGHT_FIELD_BITS;
}

/* RGBX from the summed light of `count` samples. */
KERNEL_FN uint32_t pixel_of(const struct colour_tables *tables, uint64_t light, uint32_t count)
{
    uint32_t pixel = 0;
    for (int channel = 0; channel < 3; channel++) {
        uint32_t sum = (uint32_t)(light >> LIGHT_FIELD_BITS * channel) & LIGHT_FIELD_MASK;
        pixel |= (uint32_t)tables->srgb[(sum + count / 2) / count] << 8 * channel;
    }
    return pixel;
}

/* On the CPU a pixel's samples all fall to one thread. */
KERNEL_FN void add_light(uint64_t *sum, uint64_t light)
{
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned long long *)sum, (unsigned long long)light);
#else
    *sum += light;
#endif
}
