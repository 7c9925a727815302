/* By the distance to the set. */
#pragma once

#include "kernels/colour/stencil.h"

/* About the octaves by which the distance is below a 32nd of the image's height. They stop far
 * below a pixel, where the estimate is unrelated from one sample to the next and would be noise. */
KERNEL_FN float distance_value(const struct look *look, const struct raw_sample *raw)
{
    const float coarsest = 0x1p-5f, finest = 0x1p-19f;
    return portable_log2f(1 + coarsest / (raw_distance(raw) / look->rows + finest));
}

KERNEL_FN struct measure distance_measure(const struct look *look, struct stencil stencil)
{
    struct measure measure = { pair_add(pair_of(distance_value(look, stencil.raw)), look->shift) };
    return measure;
}
