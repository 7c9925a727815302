#include "formats/matrix/matrix_values.h"

#include <math.h>
#include <stdlib.h>

#define INTEGER_MAX_CHARACTERS 20 /* anything longer was never a 64-bit integer */

bool values_extend(struct matrix_reader *reader, size_t more)
{
    struct blob **values = &reader->matrix->values;
    reader->count += more;
    size_t needed = reader->count * values_item_size(reader);
    if (!*values)
        return (*values = blob_new(needed, "the matrix", reader->error));
    return needed <= (*values)->size ||
           blob_resize(*values, needed + needed / 4, "the matrix", reader->error);
}

bool values_set(struct matrix_reader *reader, size_t index, long double value, bool is_integer)
{
    bool to_f64 = reader->reading->to_f64;
    void *values = reader->matrix->values->data;
    double stored = to_f64 ? (((double *)values)[index] = (double)value)
                           : (((float *)values)[index] = (float)value);
    if (is_integer && stored != value && !isnan(stored))
        return refuse(
            reader,
            "%s cannot hold the integer %.0Lf exactly; %s, or give it as a real number to "
            "have it rounded",
            to_f64 ? "f64" : "f32", value, to_f64 ? "subtract an offset" : "use dtype=f64");
    if (isinf(stored) && !isinf(value))
        return refuse(reader, "%Lg is too large for dtype=%s", value, to_f64 ? "f64" : "f32");
    reader->matrix->needs_f64 |= is_integer && (float)stored != stored && !isnan(stored);
    reader->matrix->is_integer &= is_integer || isnan(stored);
    return true;
}

bool values_set_text(struct matrix_reader *reader, size_t index, const char *number,
                     enum notation notation)
{
    bool is_integer = notation == DECIMAL_INTEGER && strlen(number) <= INTEGER_MAX_CHARACTERS;
    return values_set(reader, index, is_integer ? strtold(number, NULL) : strtod(number, NULL),
                      is_integer);
}
