/* Puts columns in order by the names in their headers. */
#pragma once

#include "matrix/problem.h"

/* Where both have the same names, gives `moved` the order of `fixed`. Refuses them if they share
 * only some, in different places, unless `columns` chose those. */
bool columns_match(const struct problem *, const struct operand *fixed, struct operand *moved,
                   struct error *);

/* The same where either may move, so the smaller does. */
bool columns_match_any(struct problem *, struct error *);

/* Swaps two columns with names such as lon,lat. */
bool columns_put_latitude_first(struct operand *, struct task *, struct error *);
