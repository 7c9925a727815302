/* Where the steps of a BLA table begin and end. */
#pragma once

#include "kernels/perturb/reference.h"
#include "scheduler/task.h"

/* The bla_nodes of the tree over this orbit, but for their radii. The task must have entered the
 * host. */
struct blob *bla_tree(const struct reference_orbit *, struct task *, struct error *);

#define BLA_MOST_CIRCUITS 16

/* The last few points that are much nearer to 0 than any before, as at a minibrot's period. */
struct circuit_ends {
    uint32_t count, points[BLA_MOST_CIRCUITS];
};
struct circuit_ends bla_circuit_ends(const struct reference_orbit *);
