/* Reads a matrix from NPY, JSON or delimited text, whichever the content is. */
#pragma once

#include "params/param.h"
#include "scheduler/task.h"

enum header_mode { HEADER_AUTO, HEADER_ON, HEADER_OFF };

struct matrix_reading {
    const char *name; /* of the input, for errors */
    bool to_f64;      /* else to f32 */
    bool from_a_form; /* as in struct args */
    enum header_mode header;
    const char *columns; /* of delimited text, or NULL for all */
};

/* `header` and `columns`, as a table whose struct is matrix_reading. */
extern const struct param matrix_reading_params[];

struct matrix_file {
    struct blob *values;    /* row-major; a slice of the file if an NPY needed no conversion */
    uint64_t rows, columns; /* either may be 0; fewer than two dimensions give one column */
    int dimensions;         /* 0, 1 or 2; delimited text always has 2 */
    bool is_text;           /* delimited, so `header` and `columns` applied */
    bool is_integer;        /* an NPY of integers, or every number was written as one */
};

/* Whether it is a float32 NPY. Looks at the header alone. */
bool matrix_file_is_f32(const struct blob *file);

/* Refuses an integer that the type would round. Takes its own turn at host work, so call it
 * outside task_host_enter. On success the caller releases `values`. */
bool matrix_file_read(struct matrix_file *, struct blob *file, const struct matrix_reading *,
                      struct task *, struct error *);
