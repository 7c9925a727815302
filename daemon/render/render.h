#pragma once

#include "encode/encoder.h"
#include "render/picture.h"

extern const struct operation render_operation;

/* Resolves the picture, and writes it to the call's sink. */
bool render_picture(struct picture *, const struct encoding *, const struct call *, struct error *);

/* Its second half: writes the file from a run of the resolved picture's strips. */
bool render_write(const struct call *, const struct picture *, const struct encoding *,
                  struct run *, struct error *);

/* Whether that device gets the counts of a small picture right. */
bool render_self_test(struct task *, int device, struct error *);

/* A map tile. Its route adds the path's parts to the args as `z`, `x` and `y`; one that is off the
 * map is STATUS_NOT_FOUND. The pixels depend on the args and the program's version alone. */
extern const struct operation tile_operation;

/* Works for a while on the reference orbits that `render` would need, and says how far they are. */
extern const struct operation prefetch_operation;
