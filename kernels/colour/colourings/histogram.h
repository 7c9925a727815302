/* Equal areas of the view get equal parts of the palette. */
#pragma once

#include "kernels/colour/stencil.h"

/* The percentage of the view that is below this smooth value: linear between the quantiles, and
 * beyond the outer ones. It counts from the median, so that the highest values, which are the
 * picture's subject, get the bright middle of a palette and stand out from the interior. */
KERNEL_FN float percentile_of(const struct look *look, struct float_pair value)
{
    uint32_t below = 0;
    for (uint32_t step = (MAX_QUANTILES - 1) / 2; step; step /= 2)
        if (below + step < look->quantile_count - 1 &&
            pair_difference(value, look->quantiles[below + step]) >= 0)
            below += step;
    float width = pair_difference(look->quantiles[below + 1], look->quantiles[below]);
    float part = width > 0 ? pair_difference(value, look->quantiles[below]) / width : 0;
    return ((float)below + part) * 100 / (float)(look->quantile_count - 1) - 50;
}

KERNEL_FN struct measure histogram_measure(const struct look *look, struct stencil stencil)
{
    struct measure measure = { pair_of(percentile_of(look, smooth_value(look, stencil.raw))),
                               true };
    return measure;
}
