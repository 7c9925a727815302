/* From a raw sample to its place along the palette. */
#pragma once

#include "kernels/colour/colorings/count.h"
#include "kernels/colour/colorings/distance.h"
#include "kernels/colour/colorings/gradient.h"
#include "kernels/colour/colorings/histogram.h"
#include "kernels/colour/colorings/stripes.h"

KERNEL_FN struct measure measure_of(const struct look *look, struct stencil stencil)
{
#define CASE(coloring, name, measure, reads, cycle) \
    case coloring:                                  \
        return measure(look, stencil);
    switch (look->coloring) {
        EACH_COLORING(CASE) /* NOLINT(bugprone-branch-clone): rows may share a function */
    }
#undef CASE
    __builtin_unreachable();
}

/* For a sample that escaped. It lacks the look's phase. */
KERNEL_FN struct float_pair rounds_of(const struct look *look, struct stencil stencil)
{
    struct measure measure = measure_of(look, stencil);
    struct float_pair value =
        measure.skips_curve ? measure.value : curve_of(look->curve, measure.value);
    struct float_pair rounds = pair_add(pair_mul(value, look->scale), look->offset);
    return measure.added_rounds != 0 ? pair_add(rounds, pair_of(measure.added_rounds)) : rounds;
}
