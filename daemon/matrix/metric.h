/* The metrics. Each is a way to fold two rows into a sum, a way to finish that sum, and perhaps
 * a mapping of the rows beforehand. kernels/matrix/distance.h has the folds and the finishes. */
#pragma once

#include "kernels/matrix/distance.h"
#include "matrix/problem.h"

struct metric;

extern const struct param metric_params[];

/* Reads `metric` and `p`. */
bool metric_parse(const struct metric **, double *p, const struct args *, struct error *);

/* Whether one NaN in a row makes all its distances NaN. */
bool metric_spreads_nan(const struct metric *);

/* Refuses points that the metric cannot measure. It may first put their columns in order. */
bool metric_check(const struct metric *, struct problem *, struct error *);

/* problem_check_room, with the copies that metric_prepare will make. */
bool metric_check_room(const struct metric *, const struct problem *, uint64_t beside,
                       struct error *);

/* Turns the problem's operands into what the formula is to be applied to. */
bool metric_prepare(const struct metric *, double p, struct problem *, struct metric_formula *,
                    struct error *);
