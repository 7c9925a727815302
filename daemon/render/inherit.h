#pragma once

#include "formats/location/location.h"
#include "ops/limits.h"

/* Fills `merged` with `args`, and with what they leave open from the location file, if
 * there is one. It starts empty, and needs args_free even after a failure. */
bool inherit_location(struct args *merged, struct ignored *ignored, const struct args *args,
                      const struct arg *location, const struct limits *, struct error *);
