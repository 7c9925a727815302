/* A typed formula as the kernels see it, and what they hand back besides pixels. */
#pragma once

#include "kernels/expression/expression.h"
#include "kernels/formula/program.h"
#include "kernels/fractal/marks.h"
#include "kernels/perturb/reference.h"
#include "kernels/sample.h"

/* `start` reads only the first, and `trap` the first two. */
enum { VARIABLE_C, VARIABLE_Z, VARIABLE_PREV, TYPED_VARIABLES };

struct typed_program {
    struct expression start;
    struct expression trap;   /* or none */
    double converge;          /* or 0 */
    int32_t plain_range;      /* while |z| is within 2^±this, f64 can hold the step's powers */
    int32_t joining_exponent; /* of the distance within which a sample by itself takes a hub */
    int32_t shallow_exponent; /* of the spacing of samples, from which f64 alone is enough */
    bool is_conformal;        /* its derivative is then one complex number */
    bool has_steps;           /* it is typed only for `trap`, and the scene's steps are true */
    uint32_t longest_step;    /* in instructions */

    /* One for each phase of `hybrid`. That is zero if there is only one. */
    struct expression steps[FORMULA_MAX_STEPS];
    struct formula_program hybrid;
};

KERNEL_FN bool typed_has_prev(const struct typed_program *program)
{
    return expression_reads(&program->steps[0], VARIABLE_PREV);
}

KERNEL_FN const struct expression *typed_step_at(const struct typed_program *program,
                                                 uint64_t count)
{
    return &program->steps[formula_phase_at(&program->hybrid, count)];
}

/* Where the tables are in a struct reference. orbit.hh describes all but the first. */
enum {
    TYPED_PROGRAM,
    TYPED_POINTS = ORBIT_CRITICAL * ORBIT_TABLES,
    TYPED_HUBS,
    TYPED_MAPS,
    TYPED_ROWS,
};

/* How a sample's orbit ended. If it converged, `escape` has 1 / (zₙ − zₙ₋₁) in place of z, which
 * grows as z does in an orbit that escapes. */
struct typed_ending {
    struct escape escape;
    double x, y;     /* z */
    double fraction; /* what the smooth value adds to the count, from −1 to 0 */
    double trap;
    bool has_converged;
    bool has_steps; /* the program's; the smooth value is then that of the steps */
};

/* Of the products that its kernel stores. */
KERNEL_FN size_t typed_element_bytes(enum product product)
{
    bool is_raw = product == PRODUCT_RAW || product == PRODUCT_PATCH;
    return is_raw ? sizeof(struct raw_sample) : sizeof(uint64_t);
}

#define MOST_LOST_SAMPLES 4096

/* The samples of a launch whose rounding errors grew too large, for the host to do again. */
struct lost_samples {
    uint32_t count; /* of which the first MOST_LOST_SAMPLES are listed */
    struct lost_sample {
        double x, y; /* as camera_locate gives them */
        uint32_t element;
        uint32_t cause; /* the instruction of the step that lost most, plus 1; or 0 */
    } list[MOST_LOST_SAMPLES];
};
