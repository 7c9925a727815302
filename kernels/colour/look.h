/* A look is all that decides how raw samples become pixels:
 *
 *     measure (colourings/) → place in the palette → light (light.h) → pixel (pixel.h)
 *
 * But for a typed value, that is done in f32 alone, with operations that IEEE 754 rounds exactly.
 */
#pragma once

#include "kernels/colour/curve.h"
#include "kernels/expression/expression.h"
#include "kernels/formula/program.h"
#include "kernels/number/float_pair.h"
#include "kernels/region.h"
#include "kernels/sample.h"

/* Distance and relief are bits. */
enum shading { SHADING_OFF, SHADING_DISTANCE, SHADING_RELIEF, SHADING_BOTH, SHADING_SLOPES };

#define PALETTE_SIZE 1024

/* Light is linear, in 15 bits, so that 64 samples of three channels add up in one 64-bit word. */
#define LIGHT_BITS 15

struct colour_tables {
    float palette[PALETTE_SIZE + 1][4];      /* linear RGB; the last entry repeats the first */
    float srgb_palette[PALETTE_SIZE + 1][4]; /* the same in sRGB */
    uint8_t srgb[1 << LIGHT_BITS];           /* by linear light */
    float variation;         /* how far a level of sRGB rises and falls in a round, on average */
    struct expression value; /* if the look has one */
};

#define MAX_QUANTILES 65
#define MAX_WAVES 32

/* Kalles Fraktaler measures gradients as if the image were this wide. */
#define GRADIENT_WIDTH 640

/* What a colouring reads, besides the smooth value and the last iterate. */
enum reads { READS_NO_MORE, READS_DISTANCE, READS_GRADIENT };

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
    uint32_t coloring; /* an enum coloring, whose list the iteration does not see */
    uint32_t in_bands; /* the smooth value is cut to the count; GCC does not vectorise a bool */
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
    float per_aspect;       /* a sample's height over its width, or 1 in a stretched view */
    float relief_gain;      /* makes the way to the light a unit vector in the plane */
    float strength, slope_power;
    float interior[3]; /* linear */
    bool dither;
    bool has_alpha;     /* the interior is black, and covers nothing */
    bool has_value;     /* which takes the colouring's place */
    bool is_typed;      /* its samples come from a typed formula's kernel */
    bool lacks_degrees; /* those above only stand in for the formula's */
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

/* Its pixels come from sums of light in fixed point, through a table. */
KERNEL_FN bool look_sums_light(const struct look *look)
{
    return look->product == PRODUCT_RGBX && !look->dither;
}

/* Kalles Fraktaler mixes and shades levels of sRGB, so what comes from it works on those. */
KERNEL_FN bool look_mixes_levels(const struct look *look)
{
    return look->blend != BLEND_LINEAR || look->waves.count || look->shading == SHADING_SLOPES;
}
