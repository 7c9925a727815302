/* The values of `precision`, and the one that `auto` stands for. */
#pragma once

#include "kernels/fractal/iteration.h"
#include "view/view.h"

enum precision {
    PRECISION_AUTO,
    PRECISION_FAST,
    PRECISION_F32,
    PRECISION_F64,
    PRECISION_PERTURB,
    PRECISION_PERTURB32,
};

/* The fastest arithmetic that gets every stable sample right, with that many along a pixel's side.
 */
enum precision precision_needed(const struct view *, uint32_t samples, uint64_t iterations);

/* The method and number type of a precision that is not `auto`. */
struct variant precision_variant(const struct view *, enum precision);

/* Whether f32 can hold z just after it escapes. Where it cannot, f64 is used whatever was asked. */
bool precision_f32_has_range(const struct view *, double bailout);
