/* Newton's method at full precision: from a sighting to the centre of the minibrot, however much
 * smaller than the view that is. */
#pragma once

#include "minibrot/period.h"

struct nucleus {
    struct point c;
    mpfr_t size; /* of the minibrot, where the whole set's is 1 */
    long digits; /* after the point, that place c well within both the minibrot and the view */
};

/* Needs nucleus_free only if it succeeds. */
bool nucleus_refine(struct nucleus *, const struct view *, const struct sighting *,
                    const struct limits *, struct task *, struct error *);
void nucleus_free(struct nucleus *);
