/* How samples are coloured, and what is stored for a pixel. */
#pragma once

#include "kernels/colour/curve.h"

/* Distance and relief are bits. */
enum shading { SHADING_OFF, SHADING_DISTANCE, SHADING_RELIEF, SHADING_BOTH, SHADING_SLOPES };

#define PALETTE_SIZE 1024

/* Light is linear, in 15 bits, so that 64 samples of three channels add up in one 64-bit word. */
#define LIGHT_BITS 15

struct colour_tables {
    float palette[PALETTE_SIZE + 1][4];      /* linear RGB; the last entry repeats the first */
    float srgb_palette[PALETTE_SIZE + 1][4]; /* the same in sRGB */
    uint8_t srgb[1 << LIGHT_BITS];           /* by linear light */
    float variation; /* how far a level of sRGB rises and falls in a round, on average */
};

/* The plain colouring: by the count, on a root or a line, with one shading. See look.h for more. */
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
    PRODUCT_RAW,      /* struct raw_sample, for `colour`, which alone makes the next two */
    PRODUCT_RGBX16,   /* uint64_t: each level has its high byte first, as in a PNG */
    PRODUCT_CHANNELS, /* see look.h */
};

/* A colour becomes colour · gain + gloss. */
struct shade {
    float gain, gloss;
};

#define RELIEF_LEVEL_GAIN 0.85f /* leaves room for ground that faces the light */

/* `lit` is from −1, for ground that falls steeply away from the light, to 1. */
KERNEL_FN struct shade relief_shade(float lit)
{
    struct shade shade = { RELIEF_LEVEL_GAIN + lit * (lit < 0 ? 0.78f : 0.55f),
                           lit > 0 ? 0.03f * lit * lit * lit : 0 };
    return shade;
}
