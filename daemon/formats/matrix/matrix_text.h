/* Writes arrays as CSV or JSON, a run of values at a time, so that they read back to the same
 * bits. Nothing is remembered between runs, so any thread may write any of them. */
#pragma once

#include "base/blob.h"
#include "base/real_text.h"

enum text_syntax { TEXT_CSV, TEXT_JSON };
enum text_type { TEXT_F32, TEXT_F64, TEXT_I64 };

struct matrix_text {
    enum text_syntax syntax;
    enum text_type type;
    int dimensions;         /* 0, 1 or 2 */
    uint64_t rows, columns; /* fewer than two dimensions have one column */
};

/* The text of `count` values, of which the first is number `first` of the whole row-major array,
 * with the brackets and separators that belong to them. Runs may start and end anywhere, and in
 * order make the whole document. An empty row counts as one value, and no rows take one call. */
struct blob *matrix_text_write(const struct matrix_text *, const void *values, uint64_t first,
                               size_t count, struct error *);

/* Writes one value, which need not be aligned, and returns its end. There must be room for
 * REAL_TEXT_MAX + 1 bytes. NaN is null in JSON, and infinity 1e999. */
char *matrix_text_number(char *text, enum text_syntax, enum text_type, const void *value);
