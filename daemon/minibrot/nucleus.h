/* A nucleus at full precision: what kind of component it is the centre of, how large that is, and
 * where, however much smaller than the view. */
#pragma once

#include "minibrot/jacobian.h"
#include "scheduler/task.h"
#include "view/view.h"

struct nucleus {
    struct point c;
    uint64_t period;
    bool jumps; /* whole circuits, as the reference of its view does */
    enum {
        SHAPE_UNKNOWN,
        SHAPE_NO_ROOT,
        SHAPE_BULB,
        SHAPE_CARDIOID
    } shape;          /* unknown: c is no simple root */
    double size_log2; /* where the whole set's size is 1 */
    double span_log2; /* of a square that frames it */
    struct skew skew;
    long digits; /* after the point, that place c well within both the minibrot and the view */

    /* Private. */
    const struct formula_program *formula;
    double error_log2;  /* of c, or more */
    double linear_log2; /* the distance over which ∂Z/∂C changes by about its own size */
};

/* Starts from a root that is known to a small share of the view, `offset` from its anchor. The task
 * must have entered the host. Needs nucleus_free only if it succeeds. */
bool nucleus_measure(struct nucleus *, const struct view *, struct floatexp offset, uint64_t period,
                     bool jumps, struct task *, struct error *);

/* Makes all of its `digits` right. */
bool nucleus_refine(struct nucleus *, struct task *, struct error *);

void nucleus_free(struct nucleus *);

/* Adds sign·offset. */
void point_move_by(struct point *, struct floatexp offset, double sign);
