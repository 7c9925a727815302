/* What the iteration's launch stores for a sample that has ended. It inlines the colour function
 * for the simplest looks, which saves writing and reading raw samples. */
#pragma once

#define EVERY_LOOK 0

#include "kernels/colour/light.h"
#include "kernels/colour/light_sum.h"
#include "kernels/fractal/outcome.h"

KERNEL_FN bool deposits_light(const struct scene *scene)
{
    return scene->product == PRODUCT_RGBX || scene->product == PRODUCT_LIGHT;
}

/* `light` is from light_sum_of. */
KERNEL_FN void deposit_light(enum product product, const struct colour_tables *tables, void *pixels,
                             uint32_t at, uint64_t light)
{
    if (product == PRODUCT_RGBX)
        ((uint32_t *)pixels)[at] = pixel_of(tables, light, 1);
    else if (light)
#ifdef __CUDA_ARCH__
        atomicAdd((unsigned long long *)pixels + at, (unsigned long long)light);
#else
        ((uint64_t *)pixels)[at] += light; /* a pixel's samples all fall to one thread */
#endif
}

/* Any other product, in element `at` of the region. */
KERNEL_FN void deposit_numbers(const struct scene *scene, const struct region *region, void *pixels,
                               uint32_t at, const struct escape *escape, bool has_derivative)
{
    enum product product = scene->product;
    bool is_raw = product == PRODUCT_RAW || product == PRODUCT_PATCH;
    bool is_distance = has_derivative && product == PRODUCT_DISTANCE;
    if (product == PRODUCT_COUNT) {
        ((uint64_t *)pixels)[at] = escape->count;
    } else if (!is_raw && !escape->count) {
        ((double *)pixels)[at] =
            product == PRODUCT_PROBE && awaits_decision(scene, escape) ? INFINITY : NAN;
    } else if (is_raw || (is_distance && scene->camera.is_exponential)) {
        struct raw_sample raw = raw_of(scene, escape, has_derivative);
        if (has_derivative && scene->camera.is_exponential && product != PRODUCT_RAW)
            localise_distance(&scene->camera, region, at, &raw);
        if (is_raw)
            ((struct raw_sample *)pixels)[at] = raw;
        else
            ((double *)pixels)[at] = raw_distance(&raw);
    } else {
        ((double *)pixels)[at] =
            is_distance ? distance_field(scene, escape) : smooth_field(scene, escape);
    }
}
