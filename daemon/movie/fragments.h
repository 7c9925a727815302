/* One fragmented mp4 or mov from the files that encoders make of its segments. It has the first
 * one's header, and then every fragment, moved to its time in the whole. */
#pragma once

#include "ops/operation.h"

/* Starts zeroed but for the first three, or with what a checkpoint has kept. */
struct fragments {
    const struct call *call;
    const char *comment;
    uint64_t frames, bytes; /* so far */

    uint64_t track_format; /* private */
};

/* Writes a segment to the call's sink. */
bool fragments_add(struct fragments *, struct blob *segment, struct error *);
