/* iterations=auto and cycle=auto. */
#pragma once

#include "render/picture.h"

/* Fills in those of the two that the style leaves at 0, from a coarse probe of the whole view. They
 * depend on neither resolution, samples, crop, precision nor device. `median` is the smooth value
 * in the middle of those that the probe saw, or NaN if it saw none or was not needed. */
bool auto_resolve(struct picture *, const struct limits *, struct task *, double *median,
                  struct error *);
