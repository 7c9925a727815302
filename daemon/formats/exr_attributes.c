/* An attribute is its name and its type, each with a NUL, a size of 32 bits, and its value. They
 * are walked here because OpenEXRCore would parse, and allocate for, every one of an upload's. */
#include "formats/exr_attributes.h"

#include <endian.h>
#include <string.h>

#define MAGIC "\x76\x2f\x31\x01"
#define HEAD_BYTES 8 /* that and the version */

bool exr_is_file(const struct blob *file)
{
    return file->size >= HEAD_BYTES && memcmp(file->data, MAGIC, strlen(MAGIC)) == 0;
}

/* NULL if the text does not end before `end`, or if `at` is NULL. */
static const char *after_string(const char *at, const char *end)
{
    const char *terminator = at ? memchr(at, '\0', end - at) : NULL;
    return terminator ? terminator + 1 : NULL;
}

struct blob *exr_find_text(const struct blob *file, const char *name, struct error *error)
{
    const char *at = (char *)file->data + HEAD_BYTES, *end = (char *)file->data + file->size;
    while (at < end && *at) {
        const char *type = after_string(at, end), *value = after_string(type, end);
        uint32_t size;
        if (!value || (size_t)(end - value) < sizeof size)
            break;
        memcpy(&size, value, sizeof size);
        size = le32toh(size);
        value += sizeof size;
        if (size > (size_t)(end - value))
            break;
        if (strcmp(at, name) == 0 && strcmp(type, "string") == 0)
            return blob_copy(value, size, error);
        at = value + size;
    }
    if (at < end && !*at)
        error_set(error, STATUS_NOT_FOUND, "the EXR has no `%s` text", name);
    else
        error_set(error, STATUS_INVALID, "the EXR is cut short or damaged");
    return NULL;
}
