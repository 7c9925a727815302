/* What `split` and `join` take from the operations whose results they handle. */
#pragma once

#include "ops/operation.h"

/* Only the commands that make the parts have any to enforce. */
extern const struct limits parts_limits;
