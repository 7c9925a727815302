/* The devices' part in `distance`: plans that measure every pair of a row of a and a row of b. */
#pragma once

#include "kernels/matrix/distance.h"
#include "matrix/panel.h"

/* The recipe, which must outlive the making of its run. */
struct pairs {
    struct metric_formula formula;
    struct operand a, b;
    bool is_self; /* b is a */
    bool condensed;
    uint64_t k;
    int devices; /* that will share it */

    /* Set with the plan. */
    struct partition partition;
    bool divides_b;
};

/* Its outputs are the distances, row by row. */
struct plan pairs_plan_all(struct pairs *);

/* Its outputs are each row's heap of k neighbours: see kernels/matrix/nearest.h. If it divides b,
 * each has every row's heap for a part of b, whose first row is the tag and has index 0. */
struct plan pairs_plan_nearest(struct pairs *);
