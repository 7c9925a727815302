#include "formats/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define PREAMBLE_BYTES 10 /* the magic, the version and the length of the rest */
#define ALIGNMENT 64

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
