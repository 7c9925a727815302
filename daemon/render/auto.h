/* iterations=auto, cycle=auto and quantiles=auto. */
#pragma once

#include "render/picture.h"

/* Fills in those that the style leaves open, from a coarse probe of the whole view. They
 * depend on neither resolution, samples, crop, precision nor device. `median` is the smooth value
 * in the middle of those that the probe saw, or NaN if it saw none or was not needed. */
bool auto_resolve(struct picture *, const struct limits *, struct task *, double *median,
                  struct error *);
