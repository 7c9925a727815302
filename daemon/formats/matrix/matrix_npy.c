#define IMATH_HALF_NO_LOOKUP_TABLE /* so that the header is enough */
#include <Imath/half.h>
#include <inttypes.h>
#include <math.h>

#include "formats/matrix/matrix_values.h"
#include "formats/matrix/npy.h"

#define BAND_ROWS 16 /* converted side by side, so that Fortran order reads whole cache lines */
#define VALUES_PER_TURN (1 << 16)

static long double item_at(const struct npy_array *array, const uint8_t *item)
{
    union {
        uint8_t bytes[sizeof(long double)];
        uint64_t bits; /* little-endian, so a shorter item is its low end */
        float f32;
        double f64;
        long double f128;
    } as = { { 0 } };
    size_t size = array->item_size, spare_bits = 64 - 8 * size;
    for (size_t i = 0; i < size; i++)
        as.bytes[i] = item[array->is_swapped ? size - 1 - i : i];

    switch (array->kind) {
    case 'b':
        return *item != 0;
    case 'i':
        return (int64_t)(as.bits << spare_bits) >> spare_bits;
    case 'u':
        return as.bits;
    default:
        if (size == 2)
            return imath_half_to_float((uint16_t)as.bits);
        return size == 4 ? as.f32 : size == 8 ? as.f64 : as.f128;
    }
}

static bool convert_one(struct matrix_reader *reader, const struct npy_array *array,
                        const uint8_t *items, uint64_t row, uint64_t column)
{
    uint64_t to = row * array->shape[1] + column;
    uint64_t from = array->is_fortran ? column * array->shape[0] + row : to;
    long double value = item_at(array, items + from * array->item_size);
    return values_set(reader, to, value,
                      array->kind != 'f' ||
                          (reader->reading->holds_integers && value == trunc((double)value))) ||
           fail_within(reader->error, "at [%" PRIu64 ", %" PRIu64 "]: ", row, column);
}

static bool convert(struct matrix_reader *reader, const struct npy_array *array,
                    const uint8_t *items)
{
    uint64_t rows = array->shape[0], columns = array->shape[1], done = 0;
    if (!values_extend(reader, rows * columns))
        return false;
    for (uint64_t top = 0; done < rows * columns; top += BAND_ROWS)
        for (uint64_t column = 0; column < columns; column++)
            for (uint64_t row = top; row < MIN(top + BAND_ROWS, rows); row++)
                if (!convert_one(reader, array, items, row, column) ||
                    (++done % VALUES_PER_TURN == 0 && !task_host_turn(reader->task, reader->error)))
                    return false;
    return true;
}

bool matrix_read_npy(struct matrix_reader *reader, struct blob *file)
{
    struct npy_array array;
    if (!npy_parse(&array, file, reader->error))
        return false;
    struct matrix_file *matrix = reader->matrix;
    *matrix = (struct matrix_file){ .rows = array.shape[0],
                                    .columns = array.shape[1],
                                    .dimensions = array.dimensions,
                                    .is_integer = array.kind != 'f' };

    const uint8_t *items = (const uint8_t *)file->data + array.data_offset;
    size_t size = values_item_size(reader);
    bool is_row_major = !array.is_fortran || matrix->rows == 1 || matrix->columns == 1;
    if (array.kind != 'f' || array.item_size != size || array.is_swapped || !is_row_major ||
        (uintptr_t)items % size)
        return convert(reader, &array, items);
    matrix->values =
        blob_slice(file, array.data_offset, matrix->rows * matrix->columns * size, reader->error);
    return matrix->values;
}
