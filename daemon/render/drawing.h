/* Getting a scene's pixels into a device's memory. */
#pragma once

#include "reference/references.h"
#include "render/redoing.h"

/* Where a plan that draws keeps its tables. */
enum { INPUT_COLOURS, INPUT_REFERENCE };

/* Gives the plan the tables that the scene needs, computing the reference orbit if it is deep.
 * Needs drawing_release only if it succeeds. */
bool drawing_prepare(struct plan *, struct scene *, const struct picture *, struct task *,
                     struct error *);
void drawing_release(struct plan *);

/* For a piece's state. It starts zeroed. */
struct drawing {
    struct escape_args args;
    void *pixels; /* in device memory */

    /* Raw samples take much more room than pixels, so they are drawn a patch at a time. */
    struct region region, patch;
    uint32_t patch_width, patch_height;

    const struct iteration *first_pass;
    struct redoing redoing;
};

/* Of a region's pixels. Here and below, the look may be NULL if the product has no colour. */
size_t drawing_bytes(const struct scene *, const struct look *, struct region);

/* The scene and the look must outlast the drawing. */
void drawing_begin(struct drawing *, struct piece *, const struct scene *, const struct look *,
                   struct region);

/* Queues a time slice and returns false, until the pixels are there for what is queued next. */
bool drawing_advance(struct drawing *, struct piece *);
