/* Numbers of any length as text. They never pass through a double. */
#pragma once

#include <stdio.h> /* before mpfr.h, for mpfr_asprintf */

#include <mpfr.h>

#include "ops/limits.h"
#include "params/args.h"

/* Reads `count` comma-separated numbers, each rounded to its own precision. `name` and `form`,
 * such as "two numbers: re,im", are for the error. */
bool decimals_parse(mpfr_ptr *values, int count, const char *text, const char *name,
                    const char *form, const struct limits *, struct error *);

/* A computed span has only the digits that a query gives it, so that `render` draws the same. */
#define VIEW_SPAN_DIGITS 17
void decimal_round_span(mpfr_ptr);

/* Adds the numbers as one arg, to that many significant digits. */
bool decimals_add(struct args *, const char *name, const mpfr_srcptr *values, int count, int digits,
                  struct error *);

static inline bool decimal_add(struct args *args, const char *name, mpfr_srcptr value, int digits,
                               struct error *error)
{
    return decimals_add(args, name, &value, 1, digits, error);
}
