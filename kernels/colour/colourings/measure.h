/* What the look's colouring makes of a sample that escaped. */
#pragma once

#include "kernels/colour/colourings/count.h"
#include "kernels/colour/colourings/distance.h"
#include "kernels/colour/colourings/gradient.h"
#include "kernels/colour/colourings/histogram.h"
#include "kernels/colour/colourings/list.h"
#include "kernels/colour/colourings/root.h"
#include "kernels/colour/colourings/stripes.h"
#include "kernels/colour/colourings/trap.h"
#include "kernels/colour/colourings/value.h"

KERNEL_FN struct measure measure_of(const struct look *look, struct stencil stencil)
{
    if (stencil.value)
        return value_measure(look, stencil);
#define CASE(coloring, name, measure, reads, cycle) \
    case coloring:                                  \
        return measure(look, stencil);
    switch ((enum coloring)look->coloring) {
        EACH_COLORING(CASE) /* NOLINT(bugprone-branch-clone): rows may share a function */
    }
#undef CASE
    __builtin_unreachable();
}
