/* By the smooth value, or in bands by the count alone. */
#pragma once

#include "kernels/colour/site.h"

KERNEL_FN struct measure smooth_measure(const struct look *look, struct site site)
{
    struct measure measure = { smooth_value(look, site.raw) };
    return measure;
}

KERNEL_FN struct measure bands_measure(const struct look *look, struct site site)
{
    struct raw_sample whole = { site.raw->count };
    struct measure measure = { smooth_value(look, &whole) };
    return measure;
}
