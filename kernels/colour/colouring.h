/* How samples are coloured, and what is stored for a pixel. */
#pragma once

#include "kernels/compat.h"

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
