/* The `columns` parameter: names, numbers from 0 and ranges of numbers. */
#pragma once

#include "formats/matrix/table_layout.h"

#define COLUMN_UNUSED SIZE_MAX

/* Gives each of the table's columns its place in a row of the matrix, as a size_t, and sets the
 * matrix's number of columns. */
struct blob *table_choose_columns(const struct table_layout *, const struct blob *names,
                                  struct matrix_reader *);
