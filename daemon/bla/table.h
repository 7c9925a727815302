/* What a variant of perturbation reads of an orbit: its points, and the BLA table over them. The
 * table depends on no view, so it serves every pan and zoom. */
#pragma once

#include "bla/circuit.h"
#include "kernels/fractal/iteration.h"
#include "scheduler/task.h"

struct bla_source {
    struct reference_orbit orbit;
    const struct orbit_value *folds;
    struct jumps jumps;         /* all zero if the orbit has none */
    struct iteration iteration; /* for its variant and bailout */
    uint32_t phase;             /* of the orbit's first point */
    int32_t bits;               /* steps drop terms below 2^-bits of an offset */
};

/* Sets ORBIT_BLA, and any ORBIT_JUMPS, which the caller releases even if this fails. It also finds
 * the shape's gate and circuits. In this function and the next, the task must have entered the
 * host. */
bool bla_build(struct blob *tables[ORBIT_TABLES], struct orbit_shape *, const struct bla_source *,
               struct task *, struct error *);

/* The points in the variant's number type, which is not f64. */
struct blob *bla_round_points(const struct reference_orbit *, struct variant, struct task *,
                              struct error *);
