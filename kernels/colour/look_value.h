/* From a raw sample to its place along the palette. */
#pragma once

#include "kernels/colour/look.h"
#include "kernels/colour/raw.h"

/* A raw sample among its neighbours, of which look_margin says how many there are. */
struct site {
    const struct raw_sample *raw;
    int32_t stride; /* to the one below, or 0 if it has none */
};

/* Of the step that comes so many after the last one. */
KERNEL_FN float degree_after(const struct look *look, const struct raw_sample *raw, uint32_t steps)
{
    return look->degrees[look->phases > 1 ? (raw->count - 1 + steps) % look->phases : 0];
}

/* In samples. */
KERNEL_FN float raw_distance(const struct raw_sample *raw)
{
    return sqrtf(raw->de_x * raw->de_x + raw->de_y * raw->de_y);
}

/* ---- Distance ---- */

/* About the octaves by which the distance is below a 32nd of the image's height. They stop far
 * below a pixel, where the estimate is unrelated from one sample to the next and would be noise. */
KERNEL_FN float distance_value(const struct look *look, const struct raw_sample *raw)
{
    const float coarsest = 0x1p-5f, finest = 0x1p-19f;
    return portable_log2f(1 + coarsest / (raw_distance(raw) / look->rows + finest));
}

/* ---- Histogram ---- */

/* The percentage of the view that is below this smooth value: linear between the quantiles, and
 * beyond the outer ones. It counts from the median, so that the highest values, which are the
 * picture's subject, get the bright middle of a palette and stand out from the interior. */
KERNEL_FN float percentile_of(const struct look *look, struct float_pair value)
{
    uint32_t below = 0;
    for (uint32_t step = (MAX_QUANTILES - 1) / 2; step; step /= 2)
        if (below + step < look->quantile_count - 1 &&
            pair_difference(value, look->quantiles[below + step]) >= 0)
            below += step;
    float width = pair_difference(look->quantiles[below + 1], look->quantiles[below]);
    float part = width > 0 ? pair_difference(value, look->quantiles[below]) / width : 0;
    return ((float)below + part) * 100 / (float)(look->quantile_count - 1) - 50;
}

/* ---- Stripes ---- */

#define STRIPE_OCTAVES 4
#define STRIPE_ROUNDS 0.12f

/* A stripe average (Härkönen, 2007) over the last iterates alone, so that it survives skipping.
 * Beyond the escape radius R, c no longer counts: a step multiplies arg z and ln|z| by its degree,
 * so the orbit can be continued from its end. A term's weight depends on s = log₂(ln|z| / ln R) and
 * is 0 at s = 0, so the sum is continuous where the count changes. absy and negy turn arg z into
 * its negative, which leaves its cosine as it is; absx and negx into its supplement, which leaves
 * that of twice the angle.
 *
 * arg z changes by ln|z| / distance from one sample to the next. Stripes that are too fine for the
 * samples give way to a constant, which draws the filaments that they gather around. They also fade
 * beyond a 32nd of the image's height, or 32 pixels if that is more, and leave open ground calm. */
KERNEL_FN float stripe_average(const struct look *look, const struct raw_sample *raw)
{
    float harmonic = look->mirrors_x ? 2 : 1, turns = harmonic * turns_of(raw->x, raw->y);
    float radians_a_sample = harmonic * (float)M_LN2 * portable_exp2f(raw->log_log) /
                             clampf(raw_distance(raw), 0x1p-20f, RAW_FARTHEST);
    float s = clampf(raw->log_log - look->bailout_log_log, 0, STRIPE_OCTAVES), sum = 0;
    for (uint32_t step = 1; s < STRIPE_OCTAVES; step++) {
        float rising = s < 1 ? s : 1, falling = (STRIPE_OCTAVES - s) / (STRIPE_OCTAVES - 1);
        float kept = 1 / (1 + radians_a_sample * radians_a_sample / 8);
        sum += (rising < falling ? rising : falling) * kept * cos_of_turns(turns);
        float degree = degree_after(look, raw, step);
        turns = (turns - floorf(turns)) * degree;
        radians_a_sample *= degree;
        s += portable_log2f(degree);
    }
    float pixels = raw_distance(raw) / (float)look->samples;
    float reaches = pixels / clampf(look->rows / (float)look->samples / 32, 32, INFINITY);
    return sum / (1 + reaches * reaches) + 1.5f / (1 + 4 * pixels);
}

/* ---- The gradient of the smooth value, as Kalles Fraktaler measures it ---- */

/* How much higher a neighbour's smooth value is. The interior stands one above the limit. */
KERNEL_FN float rise_to(const struct look *look, struct site site, int32_t right, int32_t down)
{
    if (site.stride == 0)
        return 0;
    const struct raw_sample *other = site.raw + right + (ptrdiff_t)down * site.stride;
    int64_t steps = (int64_t)((other->count ? other->count : look->limit + 1) - site.raw->count);
    return (float)steps +
           ((other->count ? other->fraction : -look->shift.high) - site.raw->fraction);
}

/* 1 / distance, or from 3.4 to 3.7 times |∇v| by the traditional stencil and 2√2 times by others.
 */
KERNEL_FN float gradient_a_sample(const struct look *look, struct site site)
{
    if (look->differences == DIFFERENCES_ANALYTIC)
        return 1 / clampf(raw_distance(site.raw), RAW_NEAREST, RAW_FARTHEST);
    float west = rise_to(look, site, -1, 0), east = rise_to(look, site, 1, 0);
    float north = rise_to(look, site, 0, -1), south = rise_to(look, site, 0, 1);
    float nw = rise_to(look, site, -1, -1), se = rise_to(look, site, 1, 1);
    float sw = rise_to(look, site, -1, 1), ne = rise_to(look, site, 1, -1);
    float across = east - west, down = south - north, falling = se - nw, rising = ne - sw;
    switch (look->differences) {
    case DIFFERENCES_FORWARD:
        return sqrtf(2 * (west * west + east * east + north * north + south * south) +
                     (nw * nw + se * se + sw * sw + ne * ne));
    case DIFFERENCES_CENTRAL:
        return sqrtf(across * across + down * down + (falling * falling + rising * rising) / 2);
    case DIFFERENCES_DIAGONAL:
        return 2 * sqrtf(nw * nw + (west - north) * (west - north));
    case DIFFERENCES_LAPLACIAN: /* ∇²v = ln 2 · |∇v|², as 2^−v is harmonic */
        return sqrtf(fabsf(4 * (west + east + north + south) + (nw + se + sw + ne)) *
                     (float)(8 * M_LOG2E / 6));
    default:
        return (float)M_SQRT2 * (fabsf(west) + fabsf(north)) + fabsf(nw) + fabsf(sw);
    }
}

/* ---- Curves ---- */

KERNEL_FN struct float_pair curve_of(enum curve curve, struct float_pair value)
{
    value = value.high > 0 ? value : pair_of(0);
    switch (curve) {
    case CURVE_ROOT:
        return pair_sqrt(value);
    case CURVE_LOG:
        return pair_log1p(value);
    case CURVE_CUBE_ROOT:
        return pair_cbrt(value);
    case CURVE_FOURTH_ROOT:
        return pair_sqrt(pair_sqrt(value));
    case CURVE_LOG_LOG:
        return pair_log1p(pair_log1p(value));
    case CURVE_ATAN: /* π/2 − atan(1/v), which keeps the digits of a large value */
        return pair_mul(pair_sum(0.25f, -turns_of(value.high, 1)), pair_of_double(2 * M_PI));
    default:
        return value;
    }
}

KERNEL_FN struct float_pair gradient_value(const struct look *look, struct site site,
                                           struct float_pair smooth)
{
    float gradient = gradient_a_sample(look, site) * look->columns / GRADIENT_WIDTH;
    float value = clampf(curve_of(look->curve, pair_of(gradient)).high, 0, PALETTE_SIZE);
    bool is_steep = value * look->scale.high * PALETTE_SIZE > 1; /* past the palette's first step */
    return look->coloring == COLORING_GRADIENT_SMOOTH && is_steep ? smooth : pair_of(value);
}

/* For a sample that escaped. It lacks the look's phase. */
KERNEL_FN struct float_pair rounds_of(const struct look *look, struct site site)
{
    const struct raw_sample *raw = site.raw;
    float fraction = look->coloring == COLORING_BANDS ? 0 : raw->fraction;
    struct float_pair value = look->coloring == COLORING_DISTANCE
                                  ? pair_of(distance_value(look, raw))
                                  : pair_add(pair_of_count(raw->count), pair_of(fraction));
    value = pair_add(value, look->shift);
    if (look->coloring == COLORING_HISTOGRAM)
        value = pair_of(percentile_of(look, value));
    else if (look->coloring >= COLORING_GRADIENT)
        value = gradient_value(look, site, value);
    else
        value = curve_of(look->curve, value);
    struct float_pair rounds = pair_add(pair_mul(value, look->scale), look->offset);
    if (look->coloring == COLORING_STRIPES)
        rounds = pair_add(rounds, pair_of(STRIPE_ROUNDS * stripe_average(look, raw)));
    return rounds;
}
