/* iterations=auto and cycle=auto for a whole movie: found at some moments, the knots, with slow
 * changes between them. Knots are closest where the view changes most, as beside a minibrot.
 *
 * On a straight zoom the first limit never falls with depth. Each frame's passes go on from it.
 *
 * While the cycle stays the same, every point keeps its colour, so the last frame's holds for as
 * far back as it makes a fair picture. Where it would leave a view flat or noisy it moves towards
 * a better one, and the offset moves with it so that the view's middle count keeps its colour. */
#pragma once

#include "movie/path.h"

/* Starts zeroed but for the `last_` two, and needs interpolation_free even after a failure. */
struct interpolation {
    double last_cycle; /* the caller's choice for the last frame of an automatic cycle, or 0 */
    struct quantiles last_quantiles; /* likewise, if they are known */
    struct knot *knots;              /* from moment 0 to moment 1 */
    size_t count;
    bool fits_quantiles;
    bool keeps_colours; /* as strips must, to join */
    struct blob *memory;
};

/* Settles all that the frames share: also the named picture's style, and each orbit's limit. */
bool interpolation_plan(struct interpolation *, struct path *, const struct call *, struct error *);
void interpolation_free(struct interpolation *);

/* Sets the limit and the colours of a picture from path_picture. */
void interpolation_apply(const struct interpolation *, double moment, struct picture *);
