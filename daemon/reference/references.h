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

/* For reference.axis_is_inside, which alone depends on how wide the view is. */
bool view_axis_is_inside(const struct view *, const struct iteration *);

/* Computes the anchor's orbit and its tables, or finds them in the cache. They serve any grid over
 * the view, and the pixels depend only on the view and the iteration. Reports through task_advance.
 * Needs references_release only if it succeeds. */
bool references_prepare(struct references *, struct task *, const struct view *,
                        const struct iteration *, struct error *);
void references_release(struct references *);
