/* Works out from its first rows where a table's title and header end and its data starts. */
#pragma once

#include "formats/matrix_values.h"

struct table_layout {
    char separator;
    size_t header_line; /* 0 for none */
    size_t data_line;
    size_t width; /* of the first row of data */
};

/* Refuses a table that has no data, or whose top could be read in two ways. */
bool table_find_layout(struct table_layout *, struct text, const struct matrix_reader *);
