/* The arguments of the kernel that colours raw samples, and the layout of what it makes. */
#pragma once

#include "kernels/colour/look.h"

/* PRODUCT_CHANNELS is lines of an OpenEXR file, in 32-bit words. Each has its number, the bytes
 * that follow, and a plane for each of the channels B, DEX, DEY, G, N, NF, R and T, after A if it
 * has alpha. Counts that may not fit in N are in N0 and N1 instead. */
#define CHANNELS_HEAD_WORDS 2
#define CHANNELS_COUNT_BIAS 1024

KERNEL_FN bool channels_split_counts(uint64_t limit)
{
    return limit + CHANNELS_COUNT_BIAS >= UINT32_MAX;
}

KERNEL_FN size_t channels_line_words(uint64_t limit, bool has_alpha, uint32_t width)
{
    return CHANNELS_HEAD_WORDS + (size_t)width * (8 + has_alpha + channels_split_counts(limit));
}

/* The others have kernels of their own, so that these do not pay for them in registers. */
KERNEL_FN bool look_is_plain(const struct look *look)
{
    return !look->has_alpha && !look->has_value;
}

/* Makes the look's product for one patch of a region, from raw samples or from PRODUCT_LIGHT. */
struct colour_args {
    struct look look;
    const struct colour_tables *tables;
    struct region region, patch;  /* in pixels of the whole image */
    const struct raw_sample *raw; /* the patch's and look_margin around them, row by row */
    void *pixels;                 /* the region's */
    const uint64_t *light_sums;   /* or NULL; the patch is then the whole region */
};
