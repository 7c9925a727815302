/* Z ← Z² + C in fixed point, on GMP's limbs. A stepper is one flat blob: copying it saves an
 * orbit's state, and equal bytes mean equal orbits. */
#pragma once

#include "base/blob.h"
#include "kernels/perturb/reference.h"
#include "reference/crew.h"
#include "view/view.h"

/* The coordinates of Z and C must be below 2^this, so that (x + y)² fits in one limb. */
#define STEPPER_MAX_EXPONENT 30

struct stepper;

/* Z starts at 0 if `start` is NULL. `bits` are those after the point. */
struct blob *stepper_new(const struct point *start, const struct point *c, long bits,
                         struct error *);

/* One iteration, to about this many bits after the point, or as many as it has. */
void stepper_advance(struct stepper *, long bits, struct crew *);

/* Z, as a normal wide number or to the precision of `to`. */
struct floatexp stepper_point(const struct stepper *);
void stepper_get(const struct stepper *, struct point *to);

/* |Z|² - norm, with no digits lost to cancellation. */
struct floatexp stepper_norm_minus(const struct stepper *, double norm);
