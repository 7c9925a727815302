/* Works out from its first rows where a table's title and header end and its data starts. */
#pragma once

#include "formats/matrix/matrix_values.h"

struct table_layout {
    char separator;
    size_t header_line; /* 0 for none */
    size_t data_line;
    size_t width;  /* of the first row of data */
    size_t extent; /* the same, but for columns at the end that are empty in the first rows */
    bool lacks_first_name;  /* the header starts at the second column */
    bool has_default_names; /* 0, 1, 2 and so on, as from pandas */
    bool has_spaced_names;  /* so they have more cells than the data */
    bool skipped_hash;      /* a line at the top was taken for a comment, and may not be one */
};

#define COMMENTS_HINT " (a line that starts with # was skipped; comments=off keeps it)"

/* Refuses a table that has no data, or whose top could be read in two ways. */
bool table_find_layout(struct table_layout *, struct text *, const struct matrix_reader *);
