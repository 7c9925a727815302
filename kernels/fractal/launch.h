/* The arguments of the kernel that iterates a scene. */
#pragma once

#include "kernels/fractal/marks.h"
#include "kernels/fractal/scene.h"
#include "kernels/region.h"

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

    /* For PRODUCT_RGBX and PRODUCT_LIGHT. The look is in the host's memory. */
    const struct look *look;
    const struct colour_tables *tables;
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
