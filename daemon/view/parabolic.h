/* The parabolic points of the cusp, 0.25, and of the neck, -0.75, where people zoom in and nothing
 * ever escapes. Their orbits are too nearly neutral for any test of cycles, so it takes geometry to
 * know that. */
#pragma once

#include "view/view.h"

/* The anchor's offsets from them. */
struct parabolic_offsets {
    double cusp_x, neck_x, y;
};

/* For NULL, or a view of another set, they are infinite. */
struct parabolic_offsets parabolic_offsets(const struct view *);

/* Whether this sample of a relative camera is beside one of them, and either inside the set or
 * certain to last 2^30 iterations. */
bool parabolic_point_holds(const struct parabolic_offsets *, const struct camera *, int column,
                           int row);
