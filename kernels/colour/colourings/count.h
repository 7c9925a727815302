/* By the smooth value, or in bands by the count alone. */
#pragma once

#include "kernels/colour/stencil.h"

KERNEL_FN struct measure count_measure(const struct look *look, struct stencil stencil)
{
    struct measure measure = { smooth_value(look, stencil.raw) };
    return measure;
}
