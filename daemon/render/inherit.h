#pragma once

#include "formats/location/location.h"
#include "ops/limits.h"

/* Fills `merged` with `args`, and with what they leave open from the palette file and then the
 * location file, where there are any. It starts empty, and needs args_free even after a failure. */
bool inherit_location(struct args *merged, struct ignored *ignored, const struct args *args,
                      const struct arg *location, const struct arg *palette_file,
                      const struct limits *, struct error *);
