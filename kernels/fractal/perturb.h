/* Perturbation. Until it is written, deep_prepare refuses every view that would come here. */
#pragma once

#include "kernels/fractal/scene.h"

struct perturb_state {
    double x, y;
};

KERNEL_FN void perturb_start(const struct scene *scene, struct perturb_state *state, double x,
                             double y)
{
    (void)scene;
    state->x = x, state->y = y;
}

KERNEL_FN bool perturb_advance(const struct scene *scene, struct perturb_state *state,
                               struct escape *escape, bool wants_slope)
{
    (void)scene, (void)state, (void)escape, (void)wants_slope;
    return true;
}
