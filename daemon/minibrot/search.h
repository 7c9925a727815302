/* Finds the minibrot of lowest period in a view. */
#pragma once

#include "minibrot/nucleus.h"

struct search_spec {
    const struct view *view;
    uint64_t highest_period;
    bool is_patient;     /* the caller named that period, so follow even an idle orbit to it */
    double largest_log2; /* copies of a larger span are passed over */
};

/* Leaves the nucleus measured but not refined. STATUS_NOT_FOUND if it finds none, or gives up. */
bool minibrot_search(struct nucleus *, const struct search_spec *, struct task *, struct error *);
