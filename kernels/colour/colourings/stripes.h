/* By the smooth value, with stripes along the lines that lead to the set. */
#pragma once

#include "kernels/colour/stencil.h"

#define STRIPE_OCTAVES 4
#define STRIPE_FADING_SQUARED                                           \
    9.0f /* of the radians a sample at which a stripe is half as strong \
          */

/* Distances from the set, as shares of the image's height. */
#define STRIPE_REACH 0x1p-4f
#define STRIPE_FILAMENT 0x1p-11f

/* A stripe average (Härkönen, 2007) over the last iterates alone, so that it survives skipping.
 * Beyond the escape radius R, c no longer counts: a step multiplies arg z and ln|z| by its degree,
 * so the orbit can be continued from its end. A term's weight depends on s = log₂(ln|z| / ln R) and
 * is 0 at s = 0, so the sum is continuous where the count changes. absy and negy turn arg z into
 * its negative, which leaves its cosine as it is; absx and negx into its supplement, which leaves
 * that of twice the angle.
 *
 * arg z changes by ln|z| / distance from one sample to the next, and stripes that are too fine for
 * the samples fade. All else goes by the distance as a share of the height, so every size has the
 * same look: a constant draws the filaments, and the stripes end some way out from them. */
KERNEL_FN float stripe_average(const struct look *look, const struct raw_sample *raw)
{
    float harmonic = look->mirrors_x ? 2 : 1, turns = harmonic * last_turns(look, raw);
    float radians_a_sample = harmonic * (float)M_LN2 * portable_exp2f(raw->log_log) /
                             clampf(raw_distance(raw), 0x1p-20f, RAW_FARTHEST);
    float s = clampf(raw->log_log - look->bailout_log_log, 0, STRIPE_OCTAVES), sum = 0;
    for (uint32_t step = 1; s < STRIPE_OCTAVES && !has_converged(look, raw); step++) {
        float weight = s < 1 ? s : (STRIPE_OCTAVES - s) * (1.0f / (STRIPE_OCTAVES - 1));
        float fineness = radians_a_sample * radians_a_sample / STRIPE_FADING_SQUARED;
        sum += weight / (1 + fineness * fineness) * cos_of_turns(turns);
        float degree = degree_after(look, raw, step);
        turns = (turns - floorf(turns)) * degree;
        radians_a_sample *= degree;
        s += degree == 2 ? 1 : portable_log2f(degree);
    }
    float heights = raw_distance(raw) / look->rows, reaches = heights / STRIPE_REACH;
    return sum / (1 + reaches * reaches) + 1.5f / (1 + heights / STRIPE_FILAMENT);
}

KERNEL_FN struct measure stripes_measure(const struct look *look, struct stencil stencil)
{
    struct measure measure = { smooth_value(look, stencil.raw), false,
                               look->stripe_rounds * stripe_average(look, stencil.raw) };
    return measure;
}
