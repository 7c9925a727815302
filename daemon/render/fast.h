/* precision=fast: whether perturbation in f32 is good enough for a view. The answer depends on the
 * whole view and its style, and on neither crop nor device. */
#pragma once

#include "render/strips.h"

/* Whether the picture would be drawn in f32 only if it passes the check. */
bool fast_needs_check(const struct picture *);

/* Draws a sparse grid over the view both in perturb32 and as `auto` would, and compares them. That
 * takes as long as the slowest sample, so if there are `strips`, their `run` is opened meanwhile.
 * It is the caller's to close even after a failure. The picture must have its limit. */
bool fast_check(const struct picture *, bool *passed, struct strips *, struct run **, struct task *,
                struct error *);
