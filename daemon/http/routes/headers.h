/* What the headers that routes and operations name mean, for OpenAPI. */
#pragma once

#include <stdbool.h>

struct header {
    const char *name, *description;
    bool is_from_client;
};

extern const struct header known_headers[]; /* the last has no name */
