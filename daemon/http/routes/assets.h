/* The viewer's files from web/, which are part of the program. They are constant. */
#pragma once

#include <stddef.h>

struct asset {
    const char *path, *content_type;
    const unsigned char *data;
    size_t size;
};

/* Written by mk/embed-assets. The last has no path. */
extern const struct asset embedded_assets[];
