/* The cusp at 0.25 and the neck at -0.75, where people zoom in and nothing ever escapes. Their
 * orbits are too nearly neutral for any test of cycles, so it takes geometry to know that. */
#pragma once

#include "view/view.h"

/* Whether this sample of a relative grid is beside one of them, and either inside the set or
 * certain to last 2^30 iterations. */
bool parabolic_point_holds(const struct view *, const struct camera *, int column, int row);
