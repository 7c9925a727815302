/* Everything that decides how a pixel's samples end. */
#pragma once

#include "kernels/camera.h"
#include "kernels/fractal/iteration.h"
#include "kernels/perturb/reference.h"
#include "kernels/sample.h"

struct scene {
    struct camera camera;
    struct iteration iteration;
    struct reference reference; /* for perturbation */
    enum product product;
    uint32_t samples; /* along each side of a pixel */

    struct lost_samples *lost; /* for a typed formula at depth, in a mapped buffer; or NULL */
};

/* Its row of variants.h. */
KERNEL_FN struct variant scene_variant(const struct scene *scene)
{
    struct variant variant = scene->iteration.variant;
    if (scene->reference.has_mixed_terms)
        variant.formula = FORMULA_MIXED_QUADRATIC;
    return variant;
}
