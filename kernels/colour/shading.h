/* Shading from the distance estimate. */
#pragma once

#include "kernels/colour/stencil.h"

#define RELIEF_LEVEL_GAIN 0.85f /* leaves room for ground that faces the light */

struct rgb {
    float levels[4]; /* the last is unused, and fills a vector of the CPU */
};

/* A colour becomes colour · gain + gloss. */
struct shade {
    float gain, gloss;
};

KERNEL_FN struct rgb shaded(struct rgb colour, struct shade shade)
{
    VECTORISED
    for (int i = 0; i < 4; i++)
        colour.levels[i] = clampf(fmaf(colour.levels[i], shade.gain, shade.gloss), 0, 1);
    return colour;
}

/* It is measured in the plane, in heights of a pixel, so the pixels' shape does not change it.
 * Relief is level far from the set, and where its slopes are too fine for a pixel to show. Above a
 * strength of 1, lines get wider and relief deeper. */
KERNEL_FN struct shade distance_shade(const struct look *look, const struct raw_sample *raw)
{
    float x = raw->de_x, y = raw->de_y, across = x * look->per_aspect;
    float per_length = 1 / clampf(sqrtf(across * across + y * y), RAW_NEAREST, INFINITY);
    float distance = (x * x + y * y) * per_length, pixels = distance / (float)look->samples;
    float amount = look->strength < 1 ? look->strength : 1;
    struct shade shade = { 1, 0 };
    if (look->shading & SHADING_RELIEF) {
        float facing = (x * look->light_x + y * look->light_y) * per_length * look->relief_gain;
        float steepness = 4 * pixels / (1 + 4 * pixels) / (1 + 12 * distance / look->rows);
        float lit = clampf(look->strength * steepness * facing, -1, 2);
        shade.gain = RELIEF_LEVEL_GAIN + lit * (lit < 0 ? 0.78f : 0.55f) +
                     (1 - amount) * (1 - RELIEF_LEVEL_GAIN);
        shade.gloss = lit > 0 ? 0.03f * lit * lit * lit : 0;
    }
    if (look->shading & SHADING_DISTANCE) {
        float widths = pixels / (look->strength > 1 ? look->strength : 1);
        float gain = 1 - amount / (1 + widths * (2 + 4 * widths));
        shade.gain *= gain;
        shade.gloss *= gain;
    }
    return shade;
}
