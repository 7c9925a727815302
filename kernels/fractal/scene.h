/* Everything that decides a pixel's value. */
#pragma once

#include "kernels/camera.h"
#include "kernels/colour/look.h"
#include "kernels/fractal/iteration.h"
#include "kernels/perturb/reference.h"

struct scene {
    struct camera camera;
    struct iteration iteration;
    struct reference reference; /* for perturbation */
    struct colouring colouring;
    enum product product;
    uint32_t samples; /* along each side of a pixel */
    struct look look; /* for PRODUCT_RAW, whose pixels are single samples */
};

/* Its row of variants.h. */
KERNEL_FN struct variant scene_variant(const struct scene *scene)
{
    struct variant variant = scene->iteration.variant;
    if (scene->reference.has_mixed_terms)
        variant.formula = FORMULA_MIXED_QUADRATIC;
    return variant;
}

KERNEL_FN bool is_coloured(const struct scene *scene)
{
    return scene->product == PRODUCT_RGBX || scene->product == PRODUCT_LIGHT;
}
