/* Prepares a view for perturbation. */
#pragma once

#include "kernels/fractal/scene.h"
#include "scheduler/task.h"
#include "view/view.h"

struct references {
    struct reference reference; /* but for its table pointers, which each device fills in */
    struct blob *tables[REFERENCE_TABLES]; /* NULL where unused */
};

/* Whether the view is too far from 0 for perturbation. There, everything escapes at once. */
bool view_is_far_out(const struct view *);

/* Computes the anchor's orbit and its tables, or finds them in the cache. They serve any grid over
 * the view. `deepest` is the view itself, or a deeper one with its anchor, whose orbit it shares.
 * The pixels depend only on those two and the iteration. Reports through task_advance. Needs
 * references_release only if it succeeds. */
bool references_prepare(struct references *, struct task *, const struct view *,
                        const struct view *deepest, const struct iteration *, struct error *);
void references_release(struct references *);
