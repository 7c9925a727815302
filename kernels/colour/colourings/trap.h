/* By how near the orbit came to its trap. */
#pragma once

#include "kernels/colour/stencil.h"

/* log₂(1 + 1/trap): about the octaves by which it is below 1. */
KERNEL_FN struct measure trap_measure(const struct look *look, struct stencil stencil)
{
    float octaves = -stencil.raw->log_trap;
    float rest = portable_log2f(1 + portable_exp2f(-clampf(fabsf(octaves), 0, 30)));
    struct measure measure = { pair_add(pair_sum(octaves > 0 ? octaves : 0, rest), look->shift) };
    return measure;
}
