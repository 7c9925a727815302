/* A row-major matrix in the host's memory. */
#pragma once

#include "base/blob.h"

struct operand {
    const char *name;
    uint64_t rows, columns;
    int dimensions; /* with fewer than two there is one column */
    bool f64, is_integer;
    struct blob *values; /* NULL for a random one until it is drawn */
    struct blob *names;  /* of the columns, as in formats/matrix/table_names.h, or NULL */
    const struct stored_matrix *stored; /* if the values are, or are remembered by, one */
    uint64_t seed;
    bool needs_f64; /* f32 would round a number that was written as an integer */
    bool is_picked; /* by `columns` */
};

/* Gives it uninitialised values. */
bool operand_allocate(struct operand *, struct error *);

void operand_release(struct operand *);

static inline size_t real_size(bool f64)
{
    return f64 ? sizeof(double) : sizeof(float);
}

static inline uint64_t operand_row_bytes(const struct operand *operand)
{
    return operand->columns * real_size(operand->f64);
}

static inline double operand_get(const struct operand *operand, uint64_t index)
{
    const void *values = operand->values->data;
    return operand->f64 ? ((const double *)values)[index] : ((const float *)values)[index];
}

static inline void operand_set(const struct operand *operand, uint64_t index, double value)
{
    if (operand->f64)
        ((double *)operand->values->data)[index] = value;
    else
        ((float *)operand->values->data)[index] = (float)value;
}
