/* What the three matrix readers share: the array that they fill, and its rules for rounding. */
#pragma once

#include "formats/matrix/matrix_file.h"
#include "formats/text.h"

struct matrix_reader {
    const struct matrix_reading *reading;
    struct task *task; /* which is at host work */
    struct error *error;
    struct matrix_file *matrix; /* its `values` may be larger than `count` needs, or NULL */
    size_t count;
};

#define refuse(reader, ...) fail((reader)->error, STATUS_INVALID, __VA_ARGS__)

bool matrix_read_npy(struct matrix_reader *, struct blob *file);
bool matrix_read_json(struct matrix_reader *, struct text);
bool matrix_read_table(struct matrix_reader *, struct text);

static inline size_t values_item_size(const struct matrix_reader *reader)
{
    return reader->reading->to_f64 ? sizeof(double) : sizeof(float);
}

static inline double values_get(const struct matrix_reader *reader, size_t index)
{
    const void *values = reader->matrix->values->data;
    return reader->reading->to_f64 ? ((const double *)values)[index]
                                   : ((const float *)values)[index];
}

/* Adds this many values, uninitialised, at the end. */
bool values_extend(struct matrix_reader *, size_t more);

/* Each refuses an integer that would be rounded, and a number that would become infinite. A long
 * double holds any 64-bit integer. */
bool values_set(struct matrix_reader *, size_t index, long double, bool is_integer);
bool values_set_text(struct matrix_reader *, size_t index, const char *number, enum notation);
