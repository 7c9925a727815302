/* Reads a matrix from NPY, JSON or delimited text, whichever the content is. */
#pragma once

#include "formats/matrix/matrix_reading.h"
#include "scheduler/task.h"

struct matrix_file {
    struct blob *values;    /* row-major; a slice of the file if an NPY needed no conversion */
    struct blob *names;     /* of the columns, as in table_names.h, or NULL */
    uint64_t rows, columns; /* either may be 0; fewer than two dimensions give one column */
    int dimensions;         /* 0, 1 or 2; delimited text always has 2 */
    bool is_text;           /* delimited, so `header` and `columns` applied */
    bool is_integer;        /* an NPY of integers, or every number was written as one */
    bool needs_f64;         /* f32 would round one that was */
    size_t header_line, skipped_lines; /* of delimited text; 0 for none */
};

/* Refuses an integer that the type would round. The task is at host work. On success the caller
 * releases `values` and `names`. */
bool matrix_file_read(struct matrix_file *, struct blob *file, const struct matrix_reading *,
                      struct task *, struct error *);
