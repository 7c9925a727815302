/* What a look needs to know of a sample, whatever the formula, the number type and the camera. */
#pragma once

#include "kernels/compat.h"

/* The squares of these are still within f32. */
#define RAW_NEAREST 1e-18f
#define RAW_FARTHEST 1e18f

struct raw_sample {
    uint64_t count;   /* 0 if it did not escape; see raw_without_count */
    float fraction;   /* what the smooth value adds to the count */
    float log_log;    /* log₂ log₂ |z| */
    float x, y;       /* z / |z| */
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
