/* Replaces each `auto` of a picture with a value, and decides whether `fast` may use f32. What it
 * chooses depends on the whole view and its style, and on neither crop nor device. */
#pragma once

#include "encode/encoder.h"
#include "render/picture.h"

/* How far to go. Each stage needs those before it, and costs nothing if it has been done. */
enum resolve_stage {
    RESOLVE_STRETCH,   /* unskew.h */
    RESOLVE_LIMIT,     /* from a coarse probe, which `fast` takes in f32 */
    RESOLVE_COLOURS,   /* the cycle and the quantiles, from the same probe */
    RESOLVE_PRECISION, /* fast.h and losses.h; this alone is checked again each time */
};

bool picture_resolve(struct picture *, enum resolve_stage, struct task *, struct error *);

/* Resolves all that this format needs, and opens the run that draws the picture's crop. The run
 * starts while `fast` is still being checked, since that takes as long as its slowest sample. */
struct run *picture_start(struct picture *, struct strip_format, struct task *, struct error *);

/* A hard limit that hides nothing, for a program that needs one. It draws the picture's counts, so
 * the picture must have its first limit. */
bool picture_hard_limit(const struct picture *, uint64_t *limit, struct task *, struct error *);
