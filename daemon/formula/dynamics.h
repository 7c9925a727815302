/* What follows from a formula's steps, for the host. */
#pragma once

#include "kernels/fractal/iteration.h"

/* Which instance of the kernels runs it. */
enum formula_kind formula_kind_of(const struct formula_program *);

uint32_t formula_max_degree(const struct formula_program *);

/* Whether any step takes an absolute value. */
bool formula_has_folds(const struct formula_program *);

/* Far from 0, step k multiplies log |z| by its degree d_k. So with L(n) = Σ log₂ d_k over the first
 * n steps, L(n) − log₂ log₂ |z_n| does not depend on the count n at which it is taken, and has no
 * bands. Over the mean of log₂ d_k it is in iterations, and the smooth value is 1 more. */
struct smoothing formula_smoothing(const struct formula_program *);
