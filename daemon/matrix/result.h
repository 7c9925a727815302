/* An array on its way to a sink, as NPY, CSV or JSON. */
#pragma once

#include "formats/matrix/matrix_text.h"
#include "ops/operation.h"

enum result_format { RESULT_NPY, RESULT_CSV, RESULT_JSON };

struct result_array {
    const struct call *call;
    enum result_format format;
    bool f64;

    int dimensions;
    uint64_t rows, columns; /* with fewer than two dimensions there is one column */
    bool with_indices;      /* each value has an int64 before it */
    char tables_read[160];  /* the value of Mandeld-Read, or empty */

    /* Private. */
    bool begun;
    uint64_t bytes_written;
};

/* The first is by format. Each ends with NULL. */
extern const char *const result_content_types[], *const result_headers[];

/* JSON Schema for a number, a vector or a matrix, in which NaN is null. */
#define RESULT_SCHEMA                                                                     \
    "{\"type\":[\"number\",\"null\",\"array\"],\"items\":{\"type\":[\"number\",\"null\"," \
    "\"array\"],\"items\":{\"type\":[\"number\",\"null\"]}}}"

/* Of it as NPY. */
struct blob *result_header(const struct result_array *, struct error *);

/* Refuses a result past max-result. Gives its size, or for text the least that it can be. */
bool result_check(const struct result_array *, uint64_t *bytes, struct error *);

/* Writes the whole result from a plan whose outputs are its values. */
bool result_compute(struct result_array *, const struct plan *, struct error *);

/* Writes bytes, after an NPY's header if they are the first. Takes them over; accepts the NULL of
 * a failure. Nothing is sent until then, so a device's early failure is still a proper error. */
bool result_put(struct result_array *, struct blob *, struct error *);

/* Writes values as in matrix_text_write, in portions, so that their text is never large. */
bool result_put_text(struct result_array *, enum text_type, const void *values, uint64_t first,
                     uint64_t count, struct error *);

/* Text takes longer to write than to compute, so its progress is that of the writing: the plan is
 * made silent, and the writer says how many values it has reached. */
struct plan result_plan(const struct result_array *, const struct plan *);
void result_advance(const struct result_array *, uint64_t values);
