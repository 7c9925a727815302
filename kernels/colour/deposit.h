/* From how a sample's orbit ended to what is stored for it. Only operations that IEEE 754 rounds
 * exactly are used, so every device gives the same bits. */
#pragma once

#include "kernels/colour/light.h"
#include "kernels/colour/palette.h"
#include "kernels/colour/value32.h"
#include "kernels/fractal/launch.h"

KERNEL_FN void deposit_light(const struct scene *scene, void *pixels, int64_t at, uint64_t light)
{
    if (scene->product == PRODUCT_RGBX)
        ((uint32_t *)pixels)[at] = pixel_of(scene->colouring.tables, light, 1);
    else
        add_light((uint64_t *)pixels + at, light);
}

KERNEL_FN double fraction_of(const struct iteration *iteration, const struct escape *escape)
{
    return is_perturbed_in_f32(iteration) ? smooth_fraction32(iteration, escape)
                                          : smooth_fraction(iteration, escape);
}

KERNEL_FN struct raw_sample raw_of(const struct scene *scene, const struct escape *escape)
{
    if (!escape->count)
        return raw_without_count(escape->undecided);
    return is_perturbed_in_f32(&scene->iteration) ? raw_sample_of32(scene, escape)
                                                  : raw_sample_of(scene, escape);
}

/* Gives the distance estimate of element `at` in the samples of an exponential map there. It is
 * g / |g|² for a gradient g, and it is g that changes linearly. */
KERNEL_FN void localise_distance(const struct camera *camera, const struct region *region,
                                 uint32_t at, struct raw_sample *raw)
{
    uint32_t x = region->by_columns ? at / region->height : at % region->width;
    uint32_t y = region->by_columns ? region->height - 1 - at % region->height : at / region->width;
    double right = raw->de_x, down = raw->de_y, norm = right * right + down * down;
    if (norm == 0)
        return;
    exponential_gradient(camera, (int32_t)(region->left + x), (int32_t)(region->top + y), &right,
                         &down);
    double length = sqrt(right * right + down * down);
    float distance = clampf((float)(norm / length), RAW_NEAREST, RAW_FARTHEST);
    raw->de_x = distance * (float)(right / length);
    raw->de_y = distance * (float)(down / length);
}

/* Stores a sample's product in element `at` of the region. */
KERNEL_FN void deposit(const struct scene *scene, const struct region *region, void *pixels,
                       uint32_t at, const struct escape *escape)
{
    const struct colouring *colouring = &scene->colouring;
    double count = (double)(int64_t)escape->count;
    if (is_coloured(scene) && escape->count) {
        double place = palette_place(colouring, count, fraction_of(&scene->iteration, escape));
        deposit_light(scene, pixels, at,
                      light_of(colouring->tables, place, shade_of(scene, escape)));
    } else if (scene->product == PRODUCT_COUNT) {
        ((uint64_t *)pixels)[at] = escape->count;
    } else if (scene->product == PRODUCT_RAW) {
        struct raw_sample raw = raw_of(scene, escape);
        if (scene->camera.is_exponential && scene->look.product != PRODUCT_RAW)
            localise_distance(&scene->camera, region, at, &raw);
        ((struct raw_sample *)pixels)[at] = raw;
    } else if (!escape->count) {
        if (scene->product == PRODUCT_RGBX)
            ((uint32_t *)pixels)[at] = 0;
        else if (scene->product != PRODUCT_LIGHT)
            ((double *)pixels)[at] =
                scene->product == PRODUCT_PROBE && awaits_decision(scene, escape) ? INFINITY : NAN;
    } else if (scene->product == PRODUCT_DISTANCE && scene->camera.is_exponential) {
        struct raw_sample raw = raw_of(scene, escape);
        localise_distance(&scene->camera, region, at, &raw);
        ((double *)pixels)[at] = sqrtf(raw.de_x * raw.de_x + raw.de_y * raw.de_y);
    } else if (scene->product == PRODUCT_DISTANCE) {
        ((double *)pixels)[at] = distance_estimate(scene, escape);
    } else {
        ((double *)pixels)[at] = count + fraction_of(&scene->iteration, escape);
    }
}
