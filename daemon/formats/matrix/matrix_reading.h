/* How an input is to be read, and the parameters that say so. */
#pragma once

#include "params/param.h"

enum automatic { SETTING_AUTO, SETTING_ON, SETTING_OFF, HEADER_WITH_UNITS };

/* Zero is `auto` or none. */
struct matrix_reading {
    bool to_f64;                /* else to f32 */
    bool holds_integers;        /* an NPY's whole numbers are integers, though its type is real */
    bool from_a_form;           /* as in struct args */
    bool refuses_empty_columns; /* of delimited text */
    const char *prefix;         /* for advice on delimited text: "a." or "b.", or "" if alone */

    enum automatic header, comments;
    enum { EMPTY_ROWS_AUTO, EMPTY_ROWS_SKIP, EMPTY_ROWS_NAN } empty_rows;
    enum decimal { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA } decimal;
    const char *columns, *encoding, *separator, *quote, *missing;
    uint64_t skip;
    bool has_skip, has_units; /* the second comes with header=on */
};

/* `header` and the rest, for both inputs; `a.header` and the rest; `b.header` and the rest. */
extern const struct param matrix_reading_params[], matrix_a_reading_params[],
    matrix_b_reading_params[];

/* For the input "a" or "b". */
bool matrix_reading_parse(struct matrix_reading *, const char *input, const struct args *,
                          struct error *);
