/* What the text of one cell means. */
#pragma once

#include "formats/matrix/matrix_values.h"

struct cell {
    enum { CELL_MISSING, CELL_NUMBER, CELL_BOOLEAN, CELL_WORD } kind;
    const char *number; /* as strtod takes it, for any but a word */
    enum notation notation;
    enum decimal mark; /* that it has; DECIMAL_AUTO for none */
    bool is_grouped;   /* it had the other mark between thousands */
    char respelled[128];
};

/* With DECIMAL_AUTO, the last point or comma is the decimal mark. `missing` may be NULL. */
void cell_parse(struct cell *, const char *text, const char *missing, enum decimal);

/* Such as 1.200, whose mark might as well stand between thousands. */
bool cell_is_doubtful(const struct cell *);

/* Whether it is one of some words that are joined by commas, in any case. */
bool cell_is_listed(struct text, const char *list);

/* Whether it is like a spreadsheet's #DIV/0!, in any language, or its #### for a narrow column. */
bool cell_is_error(const char *word);

/* Whether a word has a letter or is a date, as names and titles do, and unlike "?" or "1 250". */
bool cell_is_name(const char *word);
