#pragma once

#include "ops/limits.h"
#include "params/args.h"

/* Fills `merged` with `args`, and with what they leave open from the location file, if
 * there is one. It starts empty, and needs args_free even after a failure. */
bool inherit_location(struct args *merged, const struct args *args, const struct arg *location,
                      const struct limits *, struct error *);
