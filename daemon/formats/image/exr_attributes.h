/* The header of an OpenEXR file. */
#pragma once

#include "base/blob.h"

#define EXR_QUERY_ATTRIBUTE "mandeld"

/* Where the other programs keep their parameter files. */
#define EXR_KFR_ATTRIBUTE "KallesFraktaler2+"
#define EXR_F3_ATTRIBUTE "Fraktaler3"

#define EXR_HEAD_BYTES 8 /* the magic number and the version, before the attributes */

bool exr_is_file(const struct blob *);

/* Starts zeroed, and then points into the file. */
struct exr_attribute {
    const char *name, *type, *value;
    uint32_t size;
    size_t header_bytes; /* once the header has ended as it should */
};

/* False at the end of the header, or where it is damaged. */
bool exr_next_attribute(const struct blob *file, struct exr_attribute *);

bool exr_is_text(const struct exr_attribute *, const char *name);

/* STATUS_NOT_FOUND if it has no text of that name. */
struct blob *exr_find_text(const struct blob *file, const char *name, struct error *);
