/* Where a reference orbit ends: as soon as samples can have no more use for it. */
#pragma once

#include "formula/step.h"
#include "kernels/perturb/reference.h"

struct ending_rules {
    const struct formula_program *formula;
    uint32_t phase;    /* of the first point */
    bool varies_start; /* samples differ from the orbit in Z₀, not in C */
    double bailout_squared;
    int32_t reach; /* where 0 is within 2^reach of being a sample, rebasing loses no precision */
};

/* What has been seen of an orbit, up to and including one point. */
struct ending {
    uint32_t index;
    uint32_t calm;    /* as in orbit_shape */
    int32_t distance; /* log₂ of |Z| / |dZ|, which is how far from the anchor Z would be 0 */

    /* Private. */
    int32_t reach;
    bool is_final;   /* Z has escaped, or closed a cycle */
    uint64_t jumped; /* iterations that have no points */
    /* Of Z along each axis, over 2^exponent; z² + c needs only the first. */
    struct plane_vector derivative[2];
    int64_t exponent, steepest;
    struct cycle_watch {
        double gain; /* Π|f′(Z)|² since Z was closest to 0, over 2^gain_exponent */
        int64_t gain_exponent;
        int32_t closest, nearest;
        uint64_t attracted_at; /* or 0; the period is no longer than this */
    } watch;
};

/* Starts again from Z₀, unless what has been seen also holds for this reach and limit. A zeroed
 * ending has seen nothing. */
void ending_resume(struct ending *, const struct ending_rules *, const struct reference_orbit *,
                   uint64_t limit);

/* Looks at further points, up to index `last` or to the one that ends the orbit. */
void ending_advance(struct ending *, const struct ending_rules *, const struct reference_orbit *,
                    uint32_t last);

/* Looks at the next point of z² + c, which a jump from Z leads to. It has these derivatives by w =
 * Z² and by C, both normal. */
void ending_jump(struct ending *, const struct ending_rules *, const struct reference_orbit *,
                 uint64_t iterations, struct floatexp by_w, struct floatexp by_c);

bool ending_is_reached(const struct ending *);

/* From 0 to 1: the share of the way, in octaves, that the derivative has come towards the reach. */
double ending_progress(const struct ending *);
