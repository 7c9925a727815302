/* Builds the tree of leaps over an orbit. It depends on no view, so it serves every pan and zoom.
 */
#pragma once

#include "reference/orbit.h"

/* Adds the leaps and the gate to a traced orbit. The task must have entered the host. */
bool bla_build(struct orbit *, double bailout_squared, struct task *, struct error *);
