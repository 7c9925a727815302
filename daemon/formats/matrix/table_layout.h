/* Works out from its first lines where a table's titles and header end and its rows start. */
#pragma once

#include "formats/matrix/table_lines.h"

struct table_layout {
    size_t header_line, units_line, first_row_line; /* the first two are 0 for none */
    struct blob *names;               /* as in table_names.h, or NULL; the caller releases them */
    size_t width;                     /* the cells of a row */
    size_t start, end;                /* the columns outside these are empty in the first lines */
    bool is_header_assumed;           /* because it has no number */
    bool has_default_names;           /* 0, 1, 2 and so on, as from pandas */
    bool has_mark[DECIMAL_COMMA + 1]; /* that is surely decimal, in any column of the first lines */
    enum decimal decimal;             /* as given, or as a number with both marks shows */
};

/* Refuses a table that has no rows, or whose top could be read in two ways. */
bool table_find_layout(struct table_layout *, struct table_lines *);
