/* By the smooth value, or in bands by the count alone. */
#pragma once

#include "kernels/colour/stencil.h"

KERNEL_FN struct measure smooth_measure(const struct look *look, struct stencil stencil)
{
    struct measure measure = { smooth_value(look, stencil.raw) };
    return measure;
}

KERNEL_FN struct measure bands_measure(const struct look *look, struct stencil stencil)
{
    struct raw_sample whole = { stencil.raw->count };
    struct measure measure = { smooth_value(look, &whole) };
    return measure;
}
