/* Finds the nucleus of lowest period in a view, to a small share of the view's size. */
#pragma once

#include "kernels/number/floatexp.h"
#include "scheduler/task.h"
#include "view/view.h"

struct sighting {
    uint64_t period;
    struct floatexp offset; /* from the anchor */
};

/* STATUS_NOT_FOUND if there is none with a period up to `most`. */
bool period_find(struct sighting *, const struct view *, uint64_t most, struct task *,
                 struct error *);
