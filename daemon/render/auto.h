/* iterations=auto, cycle=auto and quantiles=auto. */
#pragma once

#include "render/picture.h"

/* Fills in those that the style leaves open, from a coarse probe of the whole view. They depend on
 * neither resolution, samples, crop nor device, and on precision only in that `fast` probes in f32.
 * `median` is the middle smooth value that the probe saw, or NaN if it saw none or did not run. */
bool auto_resolve(struct picture *, struct task *, double *median, struct error *);

/* A hard limit that hides nothing, for a program that needs one. It draws the picture's counts, and
 * so needs a style whose `iterations` is resolved. */
bool auto_hard_limit(const struct picture *, uint64_t *limit, struct task *, struct error *);
