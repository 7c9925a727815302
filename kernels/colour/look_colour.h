/* From a sample's place along the palette to its light. */
#pragma once

#include "kernels/colour/look_value.h"

struct rgb {
    float levels[3];
};

/* ---- sRGB's transfer function (IEC 61966-2-1), for levels from 0 to 1 ---- */

KERNEL_FN float srgb_decoded(float level)
{
    return level <= 0.04045f ? level / 12.92f : portable_powf((level + 0.055f) / 1.055f, 2.4f);
}

KERNEL_FN float srgb_encoded(float light)
{
    return light <= 0.0031308f ? light * 12.92f : 1.055f * portable_powf(light, 1 / 2.4f) - 0.055f;
}

/* ---- Colour ---- */

KERNEL_FN struct rgb palette_colour(const struct look *look, const float (*palette)[4],
                                    const struct raw_sample *raw, struct float_pair rounds)
{
    if (look->phase != 0)
        rounds = pair_add(rounds, pair_of(look->phase * turns_of(raw->x, raw->y)));
    float place = pair_fraction(rounds) * PALETTE_SIZE;
    int entry = (int)place;
    float part = place - (float)entry;
    const float *from = palette[entry], *to = palette[entry + 1];
    struct rgb colour;
    for (int i = 0; i < 3; i++)
        colour.levels[i] = fmaf(to[i] - from[i], part, from[i]);
    return colour;
}

/* In sRGB. */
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

/* ---- Shading ---- */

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

/* As shade_of in shading.h. Above a strength of 1, lines get wider and relief deeper. */
KERNEL_FN struct shade distance_shade(const struct look *look, const struct raw_sample *raw)
{
    float distance = raw_distance(raw), pixels = distance / (float)look->samples;
    float amount = look->strength < 1 ? look->strength : 1;
    struct shade shade = { 1, 0 };
    if (look->shading & SHADING_RELIEF) {
        float facing = (raw->de_x * look->light_x + raw->de_y * look->light_y) /
                       clampf(distance, RAW_NEAREST, INFINITY);
        float steepness = (1 - 1 / (1 + 4 * pixels)) / (1 + 12 * distance / look->rows);
        shade = relief_shade(clampf(look->strength * steepness * facing, -1, 2));
        shade.gain += (1 - amount) * (1 - RELIEF_LEVEL_GAIN);
    }
    if (look->shading & SHADING_DISTANCE) {
        float widths = pixels / (look->strength > 1 ? look->strength : 1);
        float gain = 1 - amount / (1 + widths * (2 + 4 * widths));
        shade.gain *= gain;
        shade.gloss *= gain;
    }
    return shade;
}

KERNEL_FN struct rgb shaded(struct rgb colour, struct shade shade)
{
    for (int i = 0; i < 3; i++)
        colour.levels[i] = clampf(fmaf(colour.levels[i], shade.gain, shade.gloss), 0, 1);
    return colour;
}

/* ---- Light ---- */

/* Kalles Fraktaler mixes and shades levels of sRGB, so what comes from it works on those. */
KERNEL_FN struct rgb srgb_light(const struct look *look, const struct colour_tables *tables,
                                struct stencil stencil, struct float_pair rounds)
{
    struct rgb colour = palette_colour(look, tables->srgb_palette, stencil.raw, rounds);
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

KERNEL_FN struct rgb sample_light(const struct look *look, const struct colour_tables *tables,
                                  struct stencil stencil)
{
    struct rgb light = { { look->interior[0], look->interior[1], look->interior[2] } };
    if (!stencil.raw->count)
        return light;
    struct float_pair rounds = rounds_of(look, stencil);
    if (look->blend != BLEND_LINEAR || look->waves.count || look->shading == SHADING_SLOPES)
        light = srgb_light(look, tables, stencil, rounds);
    else
        light = palette_colour(look, tables->palette, stencil.raw, rounds);
    return look->shading & SHADING_BOTH ? shaded(light, distance_shade(look, stencil.raw)) : light;
}
