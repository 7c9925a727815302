/* Levels of sRGB, and what Kalles Fraktaler does with them: waves and slopes. */
#pragma once

#include "kernels/colour/shading.h"

/* ---- sRGB's transfer function (IEC 61966-2-1), for levels from 0 to 1 ---- */

KERNEL_FN float srgb_decoded(float level)
{
    return level <= 0.04045f ? level / 12.92f : portable_powf((level + 0.055f) / 1.055f, 2.4f);
}

KERNEL_FN float srgb_encoded(float light)
{
    return light <= 0.0031308f ? light * 12.92f : 1.055f * portable_powf(light, 1 / 2.4f) - 0.055f;
}

/* ---- Mixing ---- */

KERNEL_FN struct rgb wave_colour(const struct waves *waves, struct float_pair rounds)
{
    float means[3] = { 0 }, counts[3] = { 0 };
    for (const struct wave *wave = waves->each; wave < waves->each + waves->count; wave++) {
        float sine = cos_of_turns(pair_fraction(pair_mul(rounds, wave->frequency)) - 0.25f);
        float level = wave->frequency.high != 0 ? 0.5f + 0.5f * sine : wave->level;
        UNROLLED
        for (uint32_t i = 0; i < 3; i++) {
            means[i] += wave->channel == i ? level : 0;
            counts[i] += wave->channel == i ? 1.0f : 0;
        }
    }
    for (int i = 0; i < 3; i++)
        means[i] /= counts[i] > 0 ? counts[i] : 1;

    /* From HSV: a primary is full within a sixth of a turn of its own hue, and gone at a third. */
    struct rgb colour;
    for (int i = 0; i < 3; i++) {
        float away = means[0] - (float)i / 3;
        float loss = clampf(6 * fabsf(away - floorf(away + 0.5f)) - 1, 0, 1);
        colour.levels[i] = means[2] * (1 - means[1] * loss);
    }
    return colour;
}

/* Kalles Fraktaler's slopes: towards black where the ground falls away from the light, and towards
 * white where it faces it. */
KERNEL_FN struct shade slope_shade(const struct look *look, struct stencil stencil)
{
    const struct raw_sample *raw = stencil.raw;
    float facing;
    if (look->differences == DIFFERENCES_ANALYTIC) {
        float distance = clampf(raw_distance(raw), RAW_NEAREST, RAW_FARTHEST);
        facing = (raw->de_x * look->light_x + raw->de_y * look->light_y) / (distance * distance);
    } else {
        facing = rise_to(look, stencil, -1, 0) * look->light_x +
                 rise_to(look, stencil, 0, -1) * look->light_y;
    }
    float slope = fabsf(facing) * look->slope_power * (look->columns / GRADIENT_WIDTH);
    float part = clampf(4 * turns_of(1, slope) * look->strength, 0, 1);
    struct shade shade = { 1 - part, facing > 0 ? part : 0 };
    return shade;
}

/* From the palette's levels to light. */
KERNEL_FN struct rgb mixed_light(const struct look *look, struct stencil stencil, struct rgb colour,
                                 struct float_pair rounds)
{
    if (look->waves.count) {
        struct rgb waves = wave_colour(&look->waves, rounds);
        for (int i = 0; i < 3; i++)
            colour.levels[i] = look->waves.with_palette ? (colour.levels[i] + waves.levels[i]) / 2
                                                        : waves.levels[i];
    }
    if (look->shading == SHADING_SLOPES)
        colour = shaded(colour, slope_shade(look, stencil));
    for (int i = 0; i < 3; i++)
        colour.levels[i] = srgb_decoded(colour.levels[i]);
    return colour;
}
