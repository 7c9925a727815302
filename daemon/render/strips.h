/* The plan for one image: strips of whole rows, or of whole columns. */
#pragma once

#include "render/drawing.h"

/* What a strip's output is. */
enum packing {
    PACKING_NONE, /* the scene's product */
    PACKING_PNG,  /* IDAT chunks, tagged with their Adler-32 */
    PACKING_YUV,  /* its own three planes of 4:2:0 video */
};

struct strips {
    struct scene scene;
    struct region region;
    enum packing packing;
};

/* The plan reads `strips` until its run has opened, and needs drawing_release if this succeeds. */
bool strips_plan(struct plan *, struct strips *, const struct picture *, struct task *,
                 struct error *);

/* The part of the region that these units of the plan are. */
struct region strips_part(const struct strips *, uint64_t first, uint64_t count);
