#pragma once

#include "render/picture.h"

/* Turns a location file or `render`'s parameters into JSON, or into another program's file. */
extern const struct operation location_operation;

/* The parameters of a resolved picture, as JSON. */
extern const struct operation resolve_operation;

/* Parameters as a JSON object. */
struct blob *place_json(const struct args *, struct error *);

/* A picture as another program's file. `described` is from picture_describe. */
struct blob *place_file(location_writer *, const struct picture *, const struct args *described,
                        struct error *);
