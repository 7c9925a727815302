/* How a result is cut into a plan's units, and a piece into launches. A unit is a band of whole
 * rows or, where one row is more than a piece should hold, a segment of a row. */
#pragma once

#include "scheduler/scheduler.h"

/* Of a piece's result, and of the part of an input that it holds at a time. */
#define PARTITION_PIECE_BYTES (16 * MIB)

struct window {
    uint64_t top, rows, left, columns;
};

struct partition {
    uint64_t rows, columns, cell_bytes;
    uint64_t band_rows, segment_columns;
};

/* Bands are thinner than asked where they would be too large. */
struct partition partition_cut(uint64_t rows, uint64_t columns, uint64_t cell_bytes,
                               uint64_t band_rows);

/* A plan with its unit counts set. Each row of the result needs `input_bytes` of input, and
 * about `seconds` of a large GPU. */
struct plan partition_plan(const struct partition *, uint64_t input_bytes, double seconds);

/* Sets the sizes of its pieces, for units that take this long on a large GPU. */
void partition_pace(struct plan *, double unit_seconds);

struct window partition_window(const struct partition *, const struct piece *);

/* Every cell of an area is a sum of `depth` terms. A sweep takes the columns a block at a time,
 * and each block's terms a stretch at a time. */
struct sweep {
    struct window area;
    uint64_t depth;
    uint64_t block_columns, stretch;
    uint64_t column, term; /* where the next launch starts, counted within the area */
};

static inline uint64_t sweep_columns(const struct sweep *sweep)
{
    return MIN(sweep->block_columns, sweep->area.columns - sweep->column);
}

static inline uint64_t sweep_terms(const struct sweep *sweep)
{
    return MIN(sweep->stretch, sweep->depth - sweep->term);
}

static inline bool sweep_ends_block(const struct sweep *sweep)
{
    return sweep->term + sweep->stretch >= sweep->depth;
}

/* Moves past one launch. After the last, delivers these bytes as the piece's output. */
enum step sweep_advance(struct sweep *, struct piece *, const void *output, size_t bytes);
