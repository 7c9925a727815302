/* Picks an operand's columns, and puts them in order by the names in their headers. */
#pragma once

#include "matrix/problem.h"

/* Whether its own `a.columns` or `b.columns` is among the args. */
bool columns_are_given_for(const struct operand *, const struct args *);

/* Keeps those in a value of `columns`. Unless that `is_meant` for this operand, only a list of its
 * names does so. */
bool columns_pick(struct operand *, const char *list, bool is_meant, struct task *, struct error *);

/* Where both have the same names, gives `moved` the order of `fixed`. Refuses them if they share
 * only some, in different places, unless `columns` picked from both. */
bool columns_match(const struct problem *, const struct operand *fixed, struct operand *moved,
                   struct error *);

/* The same where either may move, so the smaller does. */
bool columns_match_any(struct problem *, struct error *);

/* Swaps two columns with names such as lon,lat. Refuses those beside an input that has no such
 * names. */
bool columns_put_latitude_first(struct problem *, struct error *);
