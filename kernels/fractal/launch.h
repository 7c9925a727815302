/* The arguments of the kernels that draw a scene. */
#pragma once

#include "kernels/fractal/marks.h"
#include "kernels/fractal/scene.h"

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
    uint64_t started;         /* samples, in the device's own order */
    uint32_t parked;          /* samples stopped in mid-orbit, or kept for a higher limit */
    uint32_t parked_in_front; /* of those, at the front of a GPU's list */
    uint32_t slices;
    uint32_t blocks_going_on; /* once it has finished, if there are marks */
    bool finished;
};

/* Works on the region for about `seconds`. Launch it again until progress->finished.
 * With a horizon, for a few thousand samples at most, the same then goes for a higher limit. */
struct escape_args {
    struct scene scene;
    struct region region;
    void *pixels;
    double seconds;
    void *scratch;                    /* escape_scratch_bytes, kept from launch to launch */
    struct escape_progress *progress; /* in a mapped buffer */
    struct marks marks;               /* for the samples of the cover */
};

/* The pixels that are iterated: the region's, and those that complete its blocks. */
KERNEL_FN struct region escape_cover(const struct escape_args *args)
{
    struct region cover = args->region;
    uint32_t odd = args->scene.iteration.ceiling ? args->scene.samples & 1 : 0;
    cover.width = (cover.width + (cover.left & odd) + odd) & ~odd;
    cover.height = (cover.height + (cover.top & odd) + odd) & ~odd;
    cover.left &= ~odd;
    cover.top &= ~odd;
    return cover;
}

KERNEL_FN size_t escape_samples(const struct escape_args *args)
{
    struct region cover = escape_cover(args);
    return (size_t)cover.width * cover.height * args->scene.samples * args->scene.samples;
}

/* For pixel (x, y) of the whole image. */
KERNEL_FN uint32_t element_at(const struct region *region, uint32_t x, uint32_t y)
{
    x -= region->left, y -= region->top;
    return x < region->width && y < region->height ? (uint32_t)region_element(region, x, y)
                                                   : NO_ELEMENT;
}

/* Turns summed light into RGBX. */
struct resolve_args {
    const uint64_t *light;
    uint32_t *pixels;
    size_t count;
    uint32_t samples;
    const struct colour_tables *tables;
};

/* Turns raw samples into the look's product, for one patch of a region. */
struct colour_args {
    struct look look;
    const struct colour_tables *tables;
    struct region region, patch;  /* in pixels of the whole image */
    const struct raw_sample *raw; /* the patch's and look_margin around them, row by row */
    void *pixels;                 /* the region's */
};
