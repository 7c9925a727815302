/* A frame of a zoom, filtered out of exponential strips.
 *
 * The strips hold what iterating gave, and not colours, since those change from frame to frame. A
 * pixel is the mean light of the samples within one pixel of its middle, each weighted by its area
 * and by (1 − d²)² at a distance d. The samples stay where they are in the plane and their weights
 * change smoothly, which is why nothing shimmers.
 *
 * Towards the centre they get denser without bound, so only every 2^l-th row and column is used.
 * As in trilinear filtering (Williams, 1983), one l fades into the next. */
#pragma once

#include "kernels/colour/pixel.h"

#define RESAMPLE_MAX_STRIPS 18
#define RESAMPLE_HOLE 0.25f /* the radius in pixels within which no sample is needed */

/* Samples start to thin out where so many lie along a pixel, for each of the look's `samples`. */
#define RESAMPLE_DENSITY 3

struct resample_args {
    struct look look;
    const struct colour_tables *tables;
    struct region region;
    void *pixels;
    uint32_t width, height; /* of the whole frame */

    /* From the outermost in. Their samples are raw, or else smooth values. */
    const void *strips[RESAMPLE_MAX_STRIPS];
    bool is_raw;
    uint32_t strip_count, columns, rows;
    uint32_t coarsest; /* stride: a power of two that divides `columns` */
    uint32_t phase;    /* the rows that lie outside the first strip, modulo `coarsest` */

    float radius;         /* of the first strip's top row, in the frame's pixels */
    float turns;          /* by which the frame is turned against the strips */
    float distance_scale; /* from the first strip's distances to the look's samples */
};

/* The samples that may be near a pixel. Columns may be up to a round too high. */
struct footprint {
    float radius, column; /* of the pixel's middle */
    uint32_t stride;
    float fade; /* from 0 to 1, towards twice the stride */
    uint32_t first_row, last_row, first_column, last_column;
};

KERNEL_FN float resample_row_at(const struct resample_args *args, float radius)
{
    float row = portable_log2f(args->radius / radius) * (float)args->rows;
    return clampf(row, 0, (float)(args->strip_count * args->rows - 1));
}

KERNEL_FN uint32_t multiple_from(float least, uint32_t stride)
{
    return ((uint32_t)ceilf(least) + stride - 1) & -stride;
}

KERNEL_FN struct footprint footprint_of(const struct resample_args *args, uint32_t x, uint32_t y)
{
    float u = (float)x - 0.5f * (float)(args->width - 1);
    float v = 0.5f * (float)(args->height - 1) - (float)y;
    float radius = sqrtf(u * u + v * v), columns = (float)args->columns;
    float turns = turns_of(u, v) + args->turns;
    struct footprint print = { radius, (turns < 1 ? turns : turns - 1) * columns, 1 };

    float columns_a_pixel = columns / ((float)(2 * M_PI) * (radius > 1 ? radius : 1));
    float excess = columns_a_pixel / (float)(RESAMPLE_DENSITY * args->look.samples);
    for (; excess >= 2 && 2 * print.stride < args->coarsest; excess /= 2)
        print.stride *= 2;
    print.fade = clampf(excess - 1, 0, 1);

    float outermost = resample_row_at(args, radius + 1) + (float)args->phase;
    print.first_row = multiple_from(outermost, print.stride) - args->phase;
    print.last_row = (uint32_t)resample_row_at(args, clampf(radius - 1, RESAMPLE_HOLE, INFINITY));

    /* The disc subtends asin(1/r) to each side, which is less than 1 / √(r² − 1). */
    bool goes_round = radius < 1.1f;
    float reach = goes_round ? 0 : columns / ((float)(2 * M_PI) * sqrtf(radius * radius - 1));
    print.column += print.column < reach ? columns : 0;
    print.first_column = goes_round ? 0 : multiple_from(print.column - reach, print.stride);
    print.last_column = goes_round ? args->columns - 1 : (uint32_t)(print.column + reach);
    return print;
}

/* 2 − 2·cos θ for less than a turn, by Taylor's series, which does not cancel at small angles.
 * Points at radii r and r′ are √((r − r′)² + r·r′·this) apart. */
KERNEL_FN float chord_squared(float turns)
{
    float angle = (turns - floorf(turns + 0.5f)) * (float)(2 * M_PI), squared = angle * angle;
    return squared *
           (((1.0f / 360 - squared * (1.0f / 20160)) * squared - 1.0f / 12) * squared + 1);
}

/* As the frame's own iteration would have given it. `turn` takes a distance vector of the first
 * strip to the frame, as a complex factor. */
KERNEL_FN struct raw_sample resample_load(const struct resample_args *args, uint32_t strip,
                                          size_t at, const float turn[2])
{
    struct raw_sample raw = { 0 };
    if (args->is_raw) {
        raw = ((const struct raw_sample *)args->strips[strip])[at];
        float scale = power_of_twof(-(int32_t)strip), x = raw.de_x * scale, y = raw.de_y * scale;
        raw.de_x = x * turn[0] - y * turn[1];
        raw.de_y = x * turn[1] + y * turn[0];
    } else {
        double value = ((const double *)args->strips[strip])[at];
        if (!isnan(value)) {
            int64_t count = value > 1 ? (int64_t)value : 1;
            raw.count = (uint64_t)count;
            raw.fraction = (float)(value - (double)count);
        }
    }
    return raw;
}

/* The pixel that is x to the right of the region's corner, and y below it. `is_plain` is
 * look_is_plain, or false. */
KERNEL_FN void resample_pixel(const struct resample_args *args, uint32_t x, uint32_t y,
                              bool is_plain)
{
    x += args->region.left;
    y += args->region.top;
    const struct footprint print = footprint_of(args, x, y);
    const float turn[2] = { args->distance_scale * cos_of_turns(args->turns),
                            args->distance_scale * cos_of_turns(args->turns - 0.25f) };
    const float per_column = 1 / (float)args->columns, per_row = -1 / (float)args->rows;
    struct rgb light = { { 0 } };
    struct raw_sample nearest = { 0 };
    float total = 0, covered = 0, least = INFINITY;

    for (uint32_t row = print.first_row; row <= print.last_row; row += print.stride) {
        uint32_t strip = row / args->rows;
        size_t start = (size_t)(row % args->rows) * args->columns;
        float radius = args->radius * portable_exp2f((float)row * per_row);
        float gap = radius - print.radius;
        for (uint32_t column = print.first_column; column <= print.last_column;
             column += print.stride) {
            float squared =
                gap * gap +
                radius * print.radius * chord_squared(((float)column - print.column) * per_column);
            if (squared >= 1)
                continue;
            bool stays = ((column | (row + args->phase)) & print.stride) == 0;
            float weight = (1 - squared) * (1 - squared) * radius * radius *
                           (stays ? 1 + 3 * print.fade : 1 - print.fade);
            uint32_t wrapped = column < args->columns ? column : column - args->columns;
            struct raw_sample raw = resample_load(args, strip, start + wrapped, turn);
            struct stencil stencil = { &raw, 0, value_of(&args->look, args->tables, is_plain) };
            struct rgb each = sample_light(&args->look, args->tables, stencil, true);
            for (int i = 0; i < 3; i++)
                light.levels[i] = fmaf(weight, each.levels[i], light.levels[i]);
            total += weight;
            covered += raw.count ? weight : 0;
            if (squared < least)
                least = squared, nearest = raw;
        }
    }
    for (int i = 0; i < 3; i++)
        light.levels[i] /= total;
    struct alpha alpha = { !is_plain && args->look.has_alpha, covered / total };
    store_pixel(&args->look, &args->region, args->pixels, x, y, light, alpha, &nearest);
}
