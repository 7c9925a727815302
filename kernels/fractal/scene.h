/* Everything that decides a pixel's value, and the arguments of the kernels that draw it. */
#pragma once

#include "kernels/compat.h"
#include "kernels/fractal/reference.h"

enum precision { PRECISION_AUTO, PRECISION_F32, PRECISION_F64, PRECISION_PERTURB };

/* The sample that is u to the right of the middle and v above it lies at
 * (origin + u·right + v·up) · 2^exponent. For perturbation that is its offset from the anchor, and
 * the longer of `right` and `up` is about 1. Otherwise the exponent is 0. */
struct grid {
    double origin_x, origin_y;
    double right_x, right_y, up_x, up_y;
    double pitch; /* the length of `up` */
    int32_t exponent;
    uint32_t columns, rows;
};

KERNEL_FN void grid_locate(const struct grid *grid, int32_t column, int32_t row, double *x,
                           double *y)
{
    double u = 0.5 * (2 * column + 1 - (int32_t)grid->columns);
    double v = 0.5 * ((int32_t)grid->rows - 1 - 2 * row);
    *x = fma(u, grid->right_x, fma(v, grid->up_x, grid->origin_x));
    *y = fma(u, grid->right_y, fma(v, grid->up_y, grid->origin_y));
}

struct formula {
    enum precision precision;
    uint64_t iterations;
    double bailout_squared;
    bool shortcuts;
    bool wants_slope; /* follow the derivative, for the distance estimate */
    bool is_julia;
    double julia_x, julia_y;
};

/* How a sample's orbit ended. */
struct escape {
    uint64_t count; /* 0 if it did not escape, and then only `undecided` matters */
    double x, y;    /* z at that count */
    /* If wants_slope: dz/dc, or dz/dz₀ for a Julia set, times 2^grid.exponent. It may overflow. */
    double slope_x, slope_y;
    bool undecided; /* it met the iteration limit without proving to be inside */
};

enum shading { SHADING_OFF, SHADING_DISTANCE, SHADING_RELIEF };
enum curve { CURVE_ROOT, CURVE_LINEAR };

#define PALETTE_SIZE 1024

/* Light is linear, in 15 bits, so that 64 samples of three channels add up in one 64-bit word. */
#define LIGHT_BITS 15

struct colour_tables {
    float palette[PALETTE_SIZE + 1][4]; /* linear RGB; the last entry repeats the first */
    uint8_t srgb[1 << LIGHT_BITS];      /* by linear light */
};

struct colouring {
    const struct colour_tables *tables;
    double per_cycle; /* 1 / cycle */
    double offset;    /* from 0 to 1 */
    enum curve curve;
    enum shading shading;
    bool bands;
};

enum product {
    PRODUCT_RGBX,     /* uint32_t */
    PRODUCT_LIGHT,    /* uint64_t: a pixel's samples summed, for `resolve` */
    PRODUCT_COUNT,    /* uint64_t */
    PRODUCT_SMOOTH,   /* double, NaN inside */
    PRODUCT_DISTANCE, /* double, NaN inside */
    PRODUCT_PROBE,    /* double: the smooth value, NaN inside, infinite if undecided */
};

struct scene {
    struct grid grid;
    struct formula formula;
    struct reference reference; /* for PRECISION_PERTURB */
    struct colouring colouring;
    enum product product;
    uint32_t samples; /* along each side of a pixel */
};

/* A rectangle of pixels. They are stored row by row, or column by column from the bottom up. */
struct region {
    uint32_t left, top, width, height;
    bool by_columns;
};

KERNEL_FN int64_t region_element(const struct region *region, uint32_t x, uint32_t y)
{
    return region->by_columns ? (int64_t)x * region->height + (region->height - 1 - y)
                              : (int64_t)y * region->width + x;
}

/* How far a region has come. It starts zeroed. */
struct escape_progress {
    uint64_t started; /* samples, in the device's own order */
    uint32_t parked;  /* samples stopped in mid-orbit */
    uint32_t slices;
    bool finished;
};

/* Works on the region for about `seconds`. Launch it again until progress->finished. */
struct escape_args {
    struct scene scene;
    struct region region;
    void *pixels;
    double seconds;
    void *scratch;                    /* escape_scratch_bytes, kept from launch to launch */
    struct escape_progress *progress; /* in a mailbox */
};

/* Turns summed light into RGBX. */
struct resolve_args {
    const uint64_t *light;
    uint32_t *pixels;
    size_t count;
    uint32_t samples;
    const struct colour_tables *tables;
};
