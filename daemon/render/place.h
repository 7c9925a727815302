#pragma once

#include "render/picture.h"

/* Turns a location file or `render`'s parameters into JSON, or into another program's file. */
extern const struct operation location_operation;

/* A picture as another program's file. `query` is its report_query. */
struct blob *place_file(location_writer *, const struct picture *, const char *query,
                        struct error *);
