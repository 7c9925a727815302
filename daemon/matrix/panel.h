/* An operand as one piece's kernels see it: all of it if the device has room, and otherwise a
 * window at a time, through one buffer. */
#pragma once

#include "matrix/operand.h"
#include "matrix/partition.h"

struct panel {
    const struct operand *operand;
    char *data;
    struct window held;
    size_t capacity; /* of the buffer; 0 if the whole operand is at hand */
};

/* `rows` is how many of the operand's rows the piece will read. Call it in each step, with a panel
 * that starts zeroed. While it is false a large operand is on its way, and the step must end. */
bool panel_open(struct panel *, struct piece *, const struct operand *, uint64_t rows);

/* How many lines of `length` values one window may have. */
uint64_t panel_most_lines(const struct panel *, uint64_t length);

/* The window's first value in device memory, valid until the next call. */
const void *panel_view(struct panel *, struct piece *, struct window);

/* Of the last view, in values. */
static inline uint64_t panel_pitch(const struct panel *panel)
{
    return panel->held.columns;
}
