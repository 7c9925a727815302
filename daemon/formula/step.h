/* A formula's steps on the host, through the interpreter that the kernels use. */
#pragma once

#include "kernels/formula/program.h"

/* The step of a phase, which for z² + c the program does not hold. */
KERNEL_API const struct formula_step *formula_step_of(const struct formula_program *,
                                                      uint32_t phase);

struct plane_vector {
    double x, y;
};

/* z after a step, before c is added. Unless `tangents` is NULL, the step's Jacobian at z is applied
 * to both of them. */
KERNEL_API struct plane_vector step_in_doubles(const struct formula_step *, struct plane_vector z,
                                               struct plane_vector tangents[2]);

/* For numbers too long to copy, which stay with their owner: z, and a stored value. */
struct step_arithmetic {
    void (*negate)(void *numbers, size_t axis, bool only_if_negative);
    void (*store)(void *numbers), (*square)(void *numbers), (*multiply)(void *numbers);

    /* z is about to enter an inner fold: an abs in any instruction but the step's first. Doubles
     * could not recompute that z, where x² − y² cancels. */
    void (*note_fold)(void *numbers);
};

/* Takes z through a step, up to where c is added. */
KERNEL_API void step_in_place(const struct formula_step *, const struct step_arithmetic *,
                              void *numbers);

/* What a formula's steps do, whatever z is. */
struct formula_traits {
    double squares;    /* the work of an average step, in complex squares */
    bool is_conformal; /* or the mirror image of that; not so z·z̄, whose factors differ by a flag */
    bool mirrors_x;    /* some step may change the sign of x */
    uint32_t fold_columns; /* of ORBIT_FOLDS; 0 if no step takes an absolute value */
    uint32_t inner_folds[FORMULA_MAX_STEPS];
};
KERNEL_API struct formula_traits formula_traits_of(const struct formula_program *);
