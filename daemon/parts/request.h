/* What `split` and `join` take from the operations whose results they handle. */
#pragma once

#include "ops/operation.h"

/* Only the commands that make the parts have any to enforce. */
extern const struct limits parts_limits;

/* A real parameter of `movie`, with its range and its default. */
bool parts_movie_number(const char *name, const struct args *, double *value, struct error *);
