/* What the orbit of 0 tells about a Julia set. */
#pragma once

#include "view/view.h"

/* How much more a count depends on c than on the sample's position. Near a parabolic c, orbits take
 * some N steps to pass the gate between two fixed points, and this grows like N³. */
double critical_sensitivity(const struct view *, uint64_t iterations);

/* The count of 0, if it is soon known to escape; then the set has no interior. Otherwise 0. */
uint64_t critical_count(const struct view *);

/* For z² + c: whether in so many steps it is neither drawn into a cycle nor scattered. */
bool critical_is_neutral(const struct view *, uint64_t steps);
