/* Where iterating and colouring meet: all that colour knows of a sample, whatever the formula, the
 * number type and the camera. fractal/outcome.h makes it, and colour/light.h reads it. */
#pragma once

#include "kernels/compat.h"

/* The squares of these are still within f32. */
#define RAW_NEAREST 1e-18f
#define RAW_FARTHEST 1e18f

/* A typed formula's kernel fills in the second name of each pair; see colour/stencil.h. */
struct raw_sample {
    uint64_t count; /* 0 if it did not escape; see raw_without_count */
    float fraction; /* what the smooth value adds to the count */
    union {
        float log_log; /* log₂ log₂ |z|, from any kernel if it escaped */
        float modulus; /* |z|, if it converged */
    };
    union {
        float x;     /* of z / |z| */
        float turns; /* arg z, from 0 to 1, with a minus sign if it converged */
    };
    union {
        float y;
        float log_trap; /* log₂ of the least modulus of `trap` along the orbit */
    };
    float de_x, de_y; /* the distance estimate in samples, pointing away from the set: to the right
                       * and down. 0 if there is no derivative, or it overflowed. */
};

KERNEL_FN struct raw_sample raw_without_count(bool is_undecided)
{
    struct raw_sample raw = { 0, is_undecided ? 1.0f : 0.0f };
    return raw;
}

KERNEL_FN bool raw_is_undecided(const struct raw_sample *raw)
{
    return !raw->count && raw->fraction != 0;
}

/* In samples. */
KERNEL_FN float raw_distance(const struct raw_sample *raw)
{
    return sqrtf(raw->de_x * raw->de_x + raw->de_y * raw->de_y);
}

/* What is stored for a pixel. */
enum product {
    PRODUCT_RGBX,     /* uint32_t */
    PRODUCT_RGBX16,   /* uint64_t: each level has its high byte first, as in a PNG */
    PRODUCT_CHANNELS, /* see colour/launch.h */
    PRODUCT_COUNT,    /* uint64_t */
    PRODUCT_SMOOTH,   /* double, NaN inside */
    PRODUCT_DISTANCE, /* double, NaN inside */
    PRODUCT_PROBE,    /* double: the smooth value, NaN inside, infinite if undecided */
    PRODUCT_RAW,      /* struct raw_sample */

    /* Only on the way to one of the first three. */
    PRODUCT_LIGHT, /* uint64_t: the light of a pixel's samples summed, for `colour` */
    PRODUCT_PATCH, /* likewise struct raw_sample; in an exponential map, in its own samples */
};

KERNEL_FN bool product_has_colour(enum product product)
{
    return product <= PRODUCT_CHANNELS;
}
