/* Where the steps of a BLA table begin and end. */
#pragma once

#include "kernels/perturb/reference.h"
#include "scheduler/task.h"

/* The bla_nodes of the tree over this orbit, but for their radii. The task must have entered the
 * host. */
struct blob *bla_tree(const struct reference_orbit *, struct task *, struct error *);
