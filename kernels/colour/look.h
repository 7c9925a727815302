/* Deferred colouring. The plain colouring of deposit.h is part of the iteration's launch. For any
 * other look that launch stores raw samples, and the `colour` kernel turns them into pixels:
 *
 *     value (look_value.h) → place in the palette → colour (look_colour.h) → pixel (look_pixel.h)
 *
 * It works in f32 alone, with operations that IEEE 754 rounds exactly. */
#pragma once

#include "kernels/colour/colouring.h"
#include "kernels/formula/program.h"
#include "kernels/number/float_pair.h"

#define MAX_QUANTILES 65
#define MAX_WAVES 32

/* Kalles Fraktaler measures gradients as if the image were this wide. */
#define GRADIENT_WIDTH 640

/* What a colouring reads, besides the smooth value and the last iterate. */
enum reads { READS_NO_MORE, READS_DISTANCE, READS_GRADIENT };

/* Each has its value of `coloring`, its function in colorings/, what it reads, and what cycle=auto
 * stands for: 0 if it is fitted to the view's counts, and else in the colouring's own unit. */
#define EACH_COLORING(X)                                                      \
    X(COLORING_SMOOTH, "smooth", smooth_measure, READS_NO_MORE, 0)            \
    X(COLORING_BANDS, "bands", bands_measure, READS_NO_MORE, 0)               \
    X(COLORING_DISTANCE, "distance", distance_measure, READS_DISTANCE, 16)    \
    X(COLORING_HISTOGRAM, "histogram", histogram_measure, READS_NO_MORE, 100) \
    X(COLORING_STRIPES, "stripes", stripes_measure, READS_DISTANCE, 0)        \
    X(COLORING_GRADIENT, "gradient", gradient_measure, READS_GRADIENT, 256)   \
    X(COLORING_GRADIENT_SMOOTH, "gradient,smooth", gradient_measure, READS_GRADIENT, 256)

#define COLORING_CONSTANT(coloring, name, measure, reads, cycle) coloring,
enum coloring { EACH_COLORING(COLORING_CONSTANT) };

/* Where the gradient comes from: the derivative, or a stencil over the neighbouring samples. */
enum differences {
    DIFFERENCES_ANALYTIC,
    DIFFERENCES_TRADITIONAL,
    DIFFERENCES_FORWARD,
    DIFFERENCES_CENTRAL,
    DIFFERENCES_DIAGONAL,
    DIFFERENCES_LAPLACIAN,
};

enum blend { BLEND_LINEAR, BLEND_SINE };

struct wave {
    struct float_pair frequency; /* periods in a round of the palette */
    float level;                 /* what it is, if the frequency is 0 */
    uint32_t channel;            /* hue, saturation or brightness */
};

/* Each channel is the mean of its waves. */
struct waves {
    struct wave each[MAX_WAVES];
    uint32_t count;
    bool with_palette; /* half and half */
};

struct look {
    enum product product; /* what it makes of the raw samples */
    uint32_t samples;     /* along each side of a pixel */
    float columns, rows;  /* of samples, in the whole image */
    uint32_t first_row;   /* of the crop */

    /* Of the iteration. */
    uint64_t limit, highest_count; /* they differ if passes go on */
    float bailout_log_log;         /* log₂ log₂ of the escape radius */
    uint32_t phases;
    uint8_t degrees[FORMULA_MAX_STEPS];
    bool mirrors_x; /* some step has an absx or a negx */

    /* A sample is curve(value + shift) · scale + offset + phase · arg z rounds along the palette.
     */
    enum coloring coloring;
    enum reads reads;
    enum differences differences;
    enum curve curve;
    struct float_pair shift, scale, offset;
    float phase;
    float stripe_rounds; /* how far a stripe moves it */
    uint32_t quantile_count;
    struct float_pair quantiles[MAX_QUANTILES];

    enum blend blend;
    struct waves waves;
    enum shading shading;
    float light_x, light_y; /* towards the light: to the right and down */
    float strength, slope_power;
    float interior[3]; /* linear */
    bool dither;
};

KERNEL_FN bool look_has_gradient(const struct look *look)
{
    return look->reads == READS_GRADIENT || look->shading == SHADING_SLOPES;
}

/* How many raw samples it needs on each side of those that it colours. */
KERNEL_FN uint32_t look_margin(const struct look *look)
{
    return look_has_gradient(look) && look->differences != DIFFERENCES_ANALYTIC;
}

KERNEL_FN bool look_wants_derivative(const struct look *look)
{
    return look->product == PRODUCT_CHANNELS || look->reads == READS_DISTANCE ||
           look->shading & SHADING_BOTH || (look_has_gradient(look) && !look_margin(look));
}

/* PRODUCT_CHANNELS is lines of an OpenEXR file, in 32-bit words. Each has its number, the bytes
 * that follow, and a plane for each of the channels B, DEX, DEY, G, N, NF, R and T. Counts that may
 * not fit in N are in N0 and N1 instead. */
#define CHANNELS_HEAD_WORDS 2
#define CHANNELS_COUNT_BIAS 1024

KERNEL_FN bool channels_split_counts(uint64_t limit)
{
    return limit + CHANNELS_COUNT_BIAS >= UINT32_MAX;
}

KERNEL_FN size_t channels_line_words(uint64_t limit, uint32_t width)
{
    return CHANNELS_HEAD_WORDS + (size_t)width * (8 + channels_split_counts(limit));
}
