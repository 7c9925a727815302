/* What a variant of perturbation reads of an orbit: its points, and the BLA table over them. The
 * table depends on no view, so it serves every pan and zoom. */
#pragma once

#include "kernels/fractal/iteration.h"
#include "kernels/perturb/reference.h"
#include "scheduler/task.h"

/* Builds the table for the iteration's variant and bailout, and finds the orbit's gate. `phase` is
 * that of the orbit's first point. In both functions the task must have entered the host. */
struct blob *bla_build(const struct reference_orbit *, const struct orbit_value *folds,
                       const struct iteration *, uint32_t phase, uint32_t *gate, struct task *,
                       struct error *);

/* The points in the variant's number type, which is not f64. */
struct blob *bla_round_points(const struct reference_orbit *, struct variant, struct task *,
                              struct error *);
