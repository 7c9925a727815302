/* The stretch between two keys. Where a formula folds, a place's skew changes with depth, and the
 * stretch that suits its deep end would squeeze the whole set into a line. */
#pragma once

#include "movie/keyframes.h"

/* Finds the stretches along the leg from this key to the next. `named` has the style to probe with.
 * With `is_free`, it starts from the place's own skew, whatever the key's stretch is. */
bool skew_plan_leg(struct keyframe *from, bool is_free, const struct picture *named,
                   const struct call *, struct error *);

/* Gives a key the stretch that undoes the skew of its place. */
bool skew_fit_key(struct keyframe *, const struct picture *named, const struct call *,
                  struct error *);

/* Stretches a view that is this part of the way along the leg. With no plan, the key's holds. */
void skew_apply(struct view *, const struct keyframe *from, double progress);
