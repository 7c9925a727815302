#include "matrix/partition.h"

#include <math.h>

#include "base/memory.h"

#define FIRST_PIECE_SECONDS 2e-3
#define SHORTEST_PIECE_SECONDS 1e-4

/* Several pieces are in flight for each device, even under a small max-memory. */
#define PIECES_IN_MEMORY 64

static uint64_t how_many_fit(uint64_t bytes)
{
    return MAX(MIN(PARTITION_PIECE_BYTES, memory_limit() / PIECES_IN_MEMORY) / MAX(bytes, 1), 1);
}

struct partition partition_cut(uint64_t rows, uint64_t columns, uint64_t cell_bytes,
                               uint64_t band_rows)
{
    band_rows = MIN(MIN(band_rows, MAX(rows, 1)), how_many_fit(columns * cell_bytes));
    return (struct partition){ rows, columns, cell_bytes, band_rows, how_many_fit(cell_bytes) };
}

static uint64_t segments_per_row(const struct partition *partition)
{
    return divide_up(partition->columns, partition->segment_columns);
}

void partition_pace(struct plan *plan, double unit_seconds)
{
    unit_seconds = fmax(unit_seconds, 1e-9);
    plan->first_units = (uint64_t)ceil(FIRST_PIECE_SECONDS / unit_seconds);
    plan->min_units = (uint64_t)(SHORTEST_PIECE_SECONDS / unit_seconds);
}

struct plan partition_plan(const struct partition *partition, uint64_t input_bytes, double seconds)
{
    uint64_t row_bytes = MAX(partition->columns * partition->cell_bytes, input_bytes);
    struct plan plan = {
        .units = divide_up(partition->rows, partition->band_rows) * segments_per_row(partition),
        .max_units = how_many_fit(partition->band_rows * row_bytes),
    };
    partition_pace(&plan, seconds * (double)partition->band_rows);
    return plan;
}

struct window partition_window(const struct partition *partition, const struct piece *piece)
{
    uint64_t top = piece->first / segments_per_row(partition) * partition->band_rows;
    uint64_t left = piece->first % segments_per_row(partition) * partition->segment_columns;
    return (struct window){ top, MIN(piece->count * partition->band_rows, partition->rows - top),
                            left, MIN(partition->segment_columns, partition->columns - left) };
}

enum step sweep_advance(struct sweep *sweep, struct piece *piece, const void *output, size_t bytes)
{
    if (sweep_ends_block(sweep)) {
        sweep->column += sweep_columns(sweep);
        sweep->term = 0;
    } else {
        sweep->term += sweep->stretch;
    }
    if (sweep->column == sweep->area.columns) {
        piece_deliver(piece, output, bytes);
        return STEP_DONE;
    }
    double into_block = (double)(sweep_columns(sweep) * sweep->term) / (double)MAX(sweep->depth, 1);
    piece->progress = ((double)sweep->column + into_block) / (double)sweep->area.columns;
    return STEP_AGAIN;
}
