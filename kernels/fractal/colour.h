/* From how a sample's orbit ended to what is stored for it. Only operations that IEEE 754 rounds
 * exactly are used, so every device gives the same bits. */
#pragma once

#include <string.h>

#include "kernels/fractal/scene.h"

#define LIGHT_MAX ((1 << LIGHT_BITS) - 1)
#define LIGHT_FIELD_BITS 21 /* of one channel in a sum */
#define LIGHT_FIELD_MASK ((1u << LIGHT_FIELD_BITS) - 1)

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

/* What the smooth value adds to the count, for an orbit that escaped at x + iy. */
KERNEL_FN double smooth_fraction(double x, double y)
{
    return 2 - portable_log2(portable_log2(x * x + y * y));
}

/* |z|·ln|z| / |dz|, in pixels. The true distance to the set is within a factor of two. */
KERNEL_FN double distance_estimate(const struct scene *scene, const struct escape *escape)
{
    double norm = escape->x * escape->x + escape->y * escape->y;
    double slope_norm = escape->slope_x * escape->slope_x + escape->slope_y * escape->slope_y;
    double distance = sqrt(norm / slope_norm) * portable_log2(norm) * (M_LN2 / 2);
    return distance > 0 ? distance / (scene->grid.pitch * scene->samples) : 0; /* not NaN */
}

/* From −1 to 1: how far the ground falls towards a lamp beyond the picture's top left corner. */
KERNEL_FN double facing_lamp(const struct grid *grid, const struct escape *escape)
{
    double out_x = escape->x * escape->slope_x + escape->y * escape->slope_y;
    double out_y = escape->y * escape->slope_x - escape->x * escape->slope_y;
    double lamp_x = grid->up_x - grid->right_x, lamp_y = grid->up_y - grid->right_y;
    double cosine = (out_x * lamp_x + out_y * lamp_y) /
                    sqrt((out_x * out_x + out_y * out_y) * (lamp_x * lamp_x + lamp_y * lamp_y));
    return fabs(cosine) <= 2 ? cosine : 0; /* not NaN */
}

struct shade {
    float gain, gloss;
};

KERNEL_FN struct shade shade_of(const struct scene *scene, const struct escape *escape)
{
    struct shade shade = { 1, 0 };
    if (scene->colouring.shading == SHADING_OFF)
        return shade;
    double pixels = distance_estimate(scene, escape);
    if (scene->colouring.shading == SHADING_DISTANCE) {
        shade.gain = (float)(1 - 1 / (1 + pixels * (2 + 4 * pixels)));
        return shade;
    }
    /* Level far from the set, and where its slopes are too fine for a pixel to show. */
    double heights = pixels * scene->samples / scene->grid.rows;
    double steepness = (1 - 1 / (1 + 4 * pixels)) / (1 + 12 * heights);
    float lit = (float)(steepness * facing_lamp(&scene->grid, escape));
    shade.gain = 0.85f + lit * (lit < 0 ? 0.78f : 0.55f);
    shade.gloss = lit > 0 ? 0.03f * lit * lit * lit : 0;
    return shade;
}

/* From 0 up to PALETTE_SIZE, for a sample that escaped. */
KERNEL_FN double palette_place(const struct colouring *colouring, double count, double fraction)
{
    double value = count + fraction * !colouring->bands;
    double rounds = (value > 0 ? value : 0) * colouring->per_cycle;
    double root = sqrt(rounds); /* outside the condition, for the sake of vector code */
    rounds = (colouring->curve == CURVE_ROOT ? root : rounds) + colouring->offset;
    return (rounds - floor(rounds)) * PALETTE_SIZE;
}

/* Linear light, as three fields. */
KERNEL_FN uint64_t light_of(const struct colour_tables *tables, double place, struct shade shade)
{
    int entry = (int)place;
    float blend = (float)(place - entry);
    const float *from = tables->palette[entry], *to = tables->palette[entry + 1];
    int steps[4];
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

KERNEL_FN bool is_coloured(const struct scene *scene)
{
    return scene->product == PRODUCT_RGBX || scene->product == PRODUCT_LIGHT;
}

KERNEL_FN void deposit_light(const struct scene *scene, void *pixels, int64_t at, uint64_t light)
{
    if (scene->product == PRODUCT_RGBX)
        ((uint32_t *)pixels)[at] = pixel_of(scene->colouring.tables, light, 1);
    else
        add_light((uint64_t *)pixels + at, light);
}

/* Stores a sample's product in element `at`. */
KERNEL_FN void deposit(const struct scene *scene, void *pixels, int64_t at,
                       const struct escape *escape)
{
    const struct colouring *colouring = &scene->colouring;
    double count = (double)(int64_t)escape->count;
    if (scene->product == PRODUCT_COUNT) {
        ((uint64_t *)pixels)[at] = escape->count;
    } else if (!escape->count) {
        if (scene->product == PRODUCT_RGBX)
            ((uint32_t *)pixels)[at] = 0;
        else if (scene->product != PRODUCT_LIGHT)
            ((double *)pixels)[at] =
                scene->product == PRODUCT_PROBE && escape->undecided ? INFINITY : NAN;
    } else if (scene->product == PRODUCT_DISTANCE) {
        ((double *)pixels)[at] = distance_estimate(scene, escape);
    } else if (is_coloured(scene)) {
        double place = palette_place(colouring, count, smooth_fraction(escape->x, escape->y));
        deposit_light(scene, pixels, at,
                      light_of(colouring->tables, place, shade_of(scene, escape)));
    } else {
        ((double *)pixels)[at] = count + smooth_fraction(escape->x, escape->y);
    }
}
