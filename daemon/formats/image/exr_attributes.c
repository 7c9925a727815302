/* An attribute is its name and its type, each with a NUL, a size of 32 bits, and its value. They
 * are walked here because OpenEXRCore would parse, and allocate for, every one of an upload's. */
#include "formats/image/exr_attributes.h"

#include <endian.h>
#include <string.h>

#define MAGIC "\x76\x2f\x31\x01"

bool exr_is_file(const struct blob *file)
{
    return file->size >= EXR_HEAD_BYTES && memcmp(file->data, MAGIC, strlen(MAGIC)) == 0;
}

/* NULL if the text does not end before `end`, or if `at` is NULL. */
static const char *after_string(const char *at, const char *end)
{
    const char *terminator = at ? memchr(at, '\0', end - at) : NULL;
    return terminator ? terminator + 1 : NULL;
}

bool exr_next_attribute(const struct blob *file, struct exr_attribute *attribute)
{
    const char *start = file->data, *end = start + file->size;
    const char *at = attribute->value ? attribute->value + attribute->size : start + EXR_HEAD_BYTES;
    if (at == end || !*at) {
        attribute->header_bytes = at < end ? at + 1 - start : 0;
        return false;
    }
    const char *type = after_string(at, end), *value = after_string(type, end);
    uint32_t size;
    if (!value || (size_t)(end - value) < sizeof size)
        return false;
    memcpy(&size, value, sizeof size);
    *attribute = (struct exr_attribute){ at, type, value + sizeof size, le32toh(size) };
    return attribute->size <= (size_t)(end - attribute->value);
}

bool exr_is_text(const struct exr_attribute *attribute, const char *name)
{
    return strcmp(attribute->name, name) == 0 && strcmp(attribute->type, "string") == 0;
}

struct blob *exr_find_text(const struct blob *file, const char *name, struct error *error)
{
    struct exr_attribute attribute = { 0 };
    while (exr_next_attribute(file, &attribute))
        if (exr_is_text(&attribute, name))
            return blob_copy(attribute.value, attribute.size, error);
    if (attribute.header_bytes)
        error_set(error, STATUS_NOT_FOUND, "the EXR has no `%s` text", name);
    else
        error_set(error, STATUS_INVALID, "the EXR is cut short or damaged");
    return NULL;
}
