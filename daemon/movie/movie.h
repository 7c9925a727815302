#pragma once

#include "ops/operation.h"

extern const struct operation movie_operation;

/* Those of its own that are not its path's. */
extern const struct param movie_params[];
