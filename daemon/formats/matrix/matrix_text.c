#include "formats/matrix/matrix_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PUNCTUATION_MAX 6 /* around one value: "[[" and "]]\n", and a terminator */

static char *write_real(char *text, enum text_syntax syntax, double value, bool is_f32)
{
    if (isnan(value))
        return stpcpy(text, syntax == TEXT_JSON ? "null" : "NaN");
    if (isinf(value))
        return stpcpy(stpcpy(text, value < 0 ? "-" : ""), syntax == TEXT_JSON ? "1e999" : "inf");
    if (value == 0) /* parsers take -0 for an integer, and lose its sign */
        return stpcpy(text, signbit(value) ? "-0.0" : "0");
    return real_text(text, value, is_f32);
}

static size_t size_of(enum text_type type)
{
    return type == TEXT_F32 ? sizeof(float) : sizeof(double);
}

char *matrix_text_number(char *text, enum text_syntax syntax, enum text_type type,
                         const void *value)
{
    union {
        float f32;
        double f64;
        int64_t i64;
    } as;
    memcpy(&as, value, size_of(type));
    if (type == TEXT_I64)
        return text + sprintf(text, "%" PRId64, as.i64);
    return write_real(text, syntax, type == TEXT_F32 ? as.f32 : as.f64, type == TEXT_F32);
}

static char *open_row(char *text, const struct matrix_text *array, uint64_t row)
{
    if (array->syntax == TEXT_JSON && array->dimensions > 0 && row == 0)
        *text++ = '[';
    if (array->syntax == TEXT_JSON && array->dimensions == 2)
        *text++ = '[';
    return text;
}

static char *close_row(char *text, const struct matrix_text *array, uint64_t row)
{
    if (array->syntax == TEXT_JSON && array->dimensions == 2)
        *text++ = ']';
    if (array->syntax == TEXT_JSON && array->dimensions > 0)
        *text++ = row + 1 == array->rows ? ']' : ',';
    *text++ = '\n';
    return text;
}

static char *write_empty(char *text, const struct matrix_text *array, uint64_t first, size_t count)
{
    for (uint64_t row = first; row < first + count; row++)
        text = close_row(open_row(text, array, row), array, row);
    return array->rows == 0 && array->syntax == TEXT_JSON ? stpcpy(text, "[]\n") : text;
}

static char *write_values(char *text, const struct matrix_text *array, const char *values,
                          uint64_t first, size_t count)
{
    uint64_t row = first / array->columns, column = first % array->columns;
    for (size_t i = 0; i < count; i++) {
        if (column == 0)
            text = open_row(text, array, row);
        else
            *text++ = ',';
        text =
            matrix_text_number(text, array->syntax, array->type, values + i * size_of(array->type));
        if (++column == array->columns) {
            text = close_row(text, array, row++);
            column = 0;
        }
    }
    return text;
}

struct blob *matrix_text_write(const struct matrix_text *array, const void *values, uint64_t first,
                               size_t count, struct error *error)
{
    bool is_empty = array->rows == 0 || array->columns == 0;
    size_t bound = (count + 1) * (REAL_TEXT_MAX + PUNCTUATION_MAX);
    struct blob *blob = blob_new(bound, "the result's text", error);
    if (!blob)
        return NULL;
    char *text = blob->data;
    char *end = is_empty ? write_empty(text, array, first, count)
                         : write_values(text, array, values, first, count);
    if (blob_resize(blob, end - text, "the result's text", error))
        return blob;
    blob_release(blob);
    return NULL;
}
