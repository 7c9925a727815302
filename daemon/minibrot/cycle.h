/* Finds the attracting cycle that an orbit settles on. */
#pragma once

#include "minibrot/jacobian.h"

/* Starts zeroed. */
struct cycle_finder {
    struct floatexp mark; /* the point that was nearest to 0 since the last power of two */
    uint64_t marked_at;
    uint64_t first_return;  /* steps from the mark to the first point near it, or 0 */
    double multiplier_log2; /* of the steps since the mark */
};

/* Takes z at each count from 1, with log₂ |f′| of the step that led to it. Gives the period once
 * that is sure, and 0 until then. A period is a whole number of rounds of `phases` steps. */
uint64_t cycle_find(struct cycle_finder *, uint64_t count, struct floatexp z, double gain_log2,
                    uint32_t phases);
