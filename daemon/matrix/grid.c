#include "matrix/grid.h"

#include <math.h>

#include "base/memory.h"

#define FIRST_PIECE_SECONDS 2e-3
#define SHORTEST_PIECE_SECONDS 1e-4

/* Several pieces are in flight for each device, even under a small max-memory. */
#define PIECES_IN_MEMORY 64

static uint64_t how_many_fit(uint64_t bytes)
{
    return MAX(MIN(GRID_PIECE_BYTES, memory_limit() / PIECES_IN_MEMORY) / MAX(bytes, 1), 1);
}

struct grid grid_cut(uint64_t rows, uint64_t columns, uint64_t cell_bytes, uint64_t band_rows)
{
    band_rows = MIN(MIN(band_rows, MAX(rows, 1)), how_many_fit(columns * cell_bytes));
    return (struct grid){ rows, columns, cell_bytes, band_rows, how_many_fit(cell_bytes) };
}

static uint64_t segments_per_row(const struct grid *grid)
{
    return divide_up(grid->columns, grid->segment_columns);
}

struct plan grid_plan(const struct grid *grid, uint64_t input_bytes, double seconds)
{
    uint64_t row_bytes = MAX(grid->columns * grid->cell_bytes, input_bytes);
    double band_seconds = fmax(seconds * (double)grid->band_rows, 1e-9);
    return (struct plan){
        .units = divide_up(grid->rows, grid->band_rows) * segments_per_row(grid),
        .first_units = (uint64_t)ceil(FIRST_PIECE_SECONDS / band_seconds),
        .min_units = (uint64_t)(SHORTEST_PIECE_SECONDS / band_seconds),
        .max_units = how_many_fit(grid->band_rows * row_bytes),
    };
}

struct window grid_window(const struct grid *grid, const struct piece *piece)
{
    uint64_t top = piece->first / segments_per_row(grid) * grid->band_rows;
    uint64_t left = piece->first % segments_per_row(grid) * grid->segment_columns;
    return (struct window){ top, MIN(piece->count * grid->band_rows, grid->rows - top), left,
                            MIN(grid->segment_columns, grid->columns - left) };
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
