#include "formats/matrix/npy.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define PREAMBLE_BYTES 10 /* the magic, the version and the length of the rest */
#define ALIGNMENT 64
#define MAX_HEADER_BYTES 10000 /* as in NumPy */

struct blob *npy_header(const char *descr, int dimensions, const uint64_t *shape,
                        struct error *error)
{
    char tuple[128] = "";
    for (int i = 0, used = 0; i < dimensions; i++)
        used += snprintf(tuple + used, sizeof tuple - used, "%s%" PRIu64 "%s", i ? ", " : "",
                         shape[i], dimensions == 1 ? "," : "");

    char header[512] = MAGIC "\1";
    size_t used = PREAMBLE_BYTES;
    used += snprintf(header + used, sizeof header - used,
                     "{'descr': %.256s, 'fortran_order': False, 'shape': (%s), }", descr, tuple);
    size_t size = divide_up(used + 1, ALIGNMENT) * ALIGNMENT;
    memset(header + used, ' ', size - used);
    header[size - 1] = '\n';
    header[PREAMBLE_BYTES - 2] = (char)(size - PREAMBLE_BYTES);
    header[PREAMBLE_BYTES - 1] = (char)((size - PREAMBLE_BYTES) >> 8);
    return blob_copy(header, size, error);
}

bool npy_is_file(const struct blob *file)
{
    return file->size >= strlen(MAGIC) && memcmp(file->data, MAGIC, strlen(MAGIC)) == 0;
}

static bool damaged(struct error *error)
{
    return fail(error, STATUS_INVALID,
                "the NPY header is damaged (with curl, use --data-binary or -F, not -d)");
}

/* What follows `key':` in the dictionary, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\" ");
    return *at == ':' ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(struct npy_array *array, const char *descr, struct error *error)
{
    if (*descr == '[')
        return fail(error, STATUS_INVALID, "the NPY is a structured array; save a plain one");
    if (*descr != '\'' && *descr != '"')
        return damaged(error);
    const char *name = descr + 1, *code = name + strspn(name, "<>|=");
    array->is_swapped = *name == (BYTE_ORDER == LITTLE_ENDIAN ? '>' : '<');
    array->kind = *code;

    static const char *const reals[] = { "b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                         "u4", "u8", "f2", "f4", "f8", "f16" };
    size_t length = strcspn(code, "'\"");
    for (size_t i = 0; i < COUNT_OF(reals); i++) {
        array->item_size = strtoul(reals[i] + 1, NULL, 10);
        if (strlen(reals[i]) == length && memcmp(code, reals[i], length) == 0 &&
            array->item_size <= sizeof(long double))
            return true;
    }
    return fail(error, STATUS_INVALID, "the NPY holds %s (dtype %.*s); only real numbers will do",
                *code == 'O'   ? "Python objects"
                : *code == 'c' ? "complex numbers"
                               : "something else",
                (int)MIN(length, 20), code);
}

static bool parse_shape(struct npy_array *array, const char *tuple, struct error *error)
{
    if (*tuple++ != '(')
        return damaged(error);
    while (*(tuple += strspn(tuple, " ,L")) != ')') { /* Python 2 wrote 3L */
        if (*tuple < '0' || *tuple > '9')
            return damaged(error);
        if (array->dimensions == COUNT_OF(array->shape))
            return fail(error, STATUS_INVALID,
                        "the NPY has more than 2 dimensions; reshape it to a matrix");
        array->shape[array->dimensions++] = strtoull(tuple, (char **)&tuple, 10);
    }
    return true;
}

static bool check_size(const struct npy_array *array, size_t file_size, struct error *error)
{
    uint64_t count;
    if (!__builtin_mul_overflow(array->shape[0], array->shape[1], &count) &&
        count <= (file_size - array->data_offset) / array->item_size)
        return true;
    return fail(error, STATUS_INVALID,
                "the NPY is cut short: %zu bytes are too few for %" PRIu64 " x %" PRIu64 " values",
                file_size - array->data_offset, array->shape[0], array->shape[1]);
}

bool npy_parse(struct npy_array *array, const struct blob *file, struct error *error)
{
    const char *bytes = file->data;
    if (file->size < PREAMBLE_BYTES + 2)
        return damaged(error);
    int version = (unsigned char)bytes[strlen(MAGIC)];
    if (version < 1 || version > 3)
        return fail(error, STATUS_INVALID, "the NPY has version %d, not 1, 2 or 3", version);

    size_t length_bytes = version == 1 ? 2 : 4, start = PREAMBLE_BYTES - 2 + length_bytes;
    uint32_t length = 0;
    memcpy(&length, bytes + start - length_bytes, length_bytes);
    length = le32toh(length);
    if (length > file->size - start)
        return damaged(error);

    char header[MAX_HEADER_BYTES + 1];
    *(char *)mempcpy(header, bytes + start, MIN(length, MAX_HEADER_BYTES)) = '\0';
    const char *order = value_of(header, "fortran_order");
    *array = (struct npy_array){ .is_fortran = *order == 'T',
                                 .shape = { 1, 1 },
                                 .data_offset = start + length };
    return parse_type(array, value_of(header, "descr"), error) &&
           (*order == 'T' || *order == 'F' || damaged(error)) &&
           parse_shape(array, value_of(header, "shape"), error) &&
           check_size(array, file->size, error);
}
