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
    struct partition partition; /* set with the plan */
};

/* Its outputs are the distances, row by row. */
struct plan pairs_plan_all(struct pairs *);

/* Its outputs are each row's heap of k neighbours: see kernels/matrix/nearest.h. */
struct plan pairs_plan_nearest(struct pairs *);
