#include "matrix/pairs.h"

#include <math.h>

#include "kernels/matrix/nearest.h"

#define BAND_ROWS 128     /* the height of the kernels' tiles */
#define BLOCK_QUANTUM 128 /* and a width that suits them all */
#define THINNEST_BAND 16  /* the rows of one warp */

/* On a large GPU. */
#define SECONDS_PER_FEATURE 1e-13
#define SECONDS_PER_PAIR 2e-12
#define SECONDS_PER_BYTE 3e-11

/* The distances that exist at a time in a search, on a large GPU; a CPU's share fits its cache. */
#define SEARCH_BLOCK_CELLS (1 << 25)

/* Every candidate may enter a heap, and one thread does that for a whole row. */
#define SEARCH_ENTRIES_PER_LAUNCH (1 << 24)
#define NARROWEST_SEARCH_BLOCK 4096

/* With few queries, devices divide b instead, and the host merges their heaps. */
#define FEW_BANDS_A_DEVICE 4
#define SEGMENT_ROWS 4096
#define MOST_MERGED_BYTES MIB
#define SECONDS_PER_MERGED 3e-9
#define SEARCH_OVER_MERGE 16 /* at least, so that the host keeps up with eight GPUs */

struct measuring {
    struct sweep sweep;
    struct panel a, b;
    double *carry, *divisors;
    void *distances;
    struct neighbour *heaps;
};

static double pair_seconds(const struct metric_formula *formula, uint64_t features)
{
    double cost = formula->fold == FOLD_NORM            ? 128
                  : formula->fold == FOLD_POWERS        ? 64
                  : formula->fold == FOLD_RELATIVE_GAPS ? 8
                  : formula->fold == FOLD_WHOLE_POWERS  ? 4
                  : formula_has_divisors(formula)       ? 2
                                                        : 1;
    return (SECONDS_PER_PAIR + (double)features * cost * SECONDS_PER_FEATURE) *
           (formula->f64 ? 2 : 1);
}

static bool needs_carry(const struct pairs *pairs)
{
    return pairs->a.columns > DISTANCE_STRETCH || formula_has_divisors(&pairs->formula);
}

/* The rows of a and of b that a piece pairs. */
static struct window area_of(const struct piece *piece)
{
    const struct pairs *pairs = piece->recipe;
    if (pairs->divides_b) {
        uint64_t left = piece->first * SEGMENT_ROWS;
        return (struct window){ 0, pairs->a.rows, left,
                                MIN(piece->count * SEGMENT_ROWS, pairs->b.rows - left) };
    }
    struct window area = partition_window(&pairs->partition, piece);
    if (pairs->k)
        area.columns = pairs->b.rows;
    return area;
}

static bool open_panels(struct measuring *state, struct piece *piece)
{
    const struct pairs *pairs = piece->recipe;
    struct window area = area_of(piece);
    return panel_open(&state->b, piece, &pairs->b,
                      pairs->divides_b ? area.columns : pairs->b.rows) &&
           panel_open(&state->a, piece, &pairs->a, pairs->is_self ? pairs->a.rows : area.rows);
}

static void start_sweep(struct measuring *state, struct piece *piece, struct window area,
                        uint64_t widest_block)
{
    const struct pairs *pairs = piece->recipe;
    uint64_t features = pairs->a.columns, stretch = MIN(features, DISTANCE_STRETCH);

    double column_seconds = (double)area.rows * pair_seconds(&pairs->formula, stretch);
    uint64_t block = (uint64_t)(PIECE_SLICE_SECONDS *
                                device_speed(piece->device, pairs->formula.f64) / column_seconds);
    if (needs_carry(pairs))
        block = MIN(block, PARTITION_PIECE_BYTES / sizeof(double) / area.rows);
    block = MAX(MIN(block, widest_block) / BLOCK_QUANTUM, 1) * BLOCK_QUANTUM;
    block = MIN(MIN(block, area.columns), panel_most_lines(&state->b, stretch));
    state->sweep = (struct sweep){ area, features, block, stretch };
    if (needs_carry(pairs))
        state->carry = piece_scratch(piece, area.rows * block * sizeof(double));
    if (formula_has_divisors(&pairs->formula))
        state->divisors = piece_scratch(piece, area.rows * block * sizeof(double));
}

/* The next launch, but for where its result goes. */
static struct distance_args next_launch(struct measuring *state, struct piece *piece)
{
    const struct pairs *pairs = piece->recipe;
    const struct sweep *sweep = &state->sweep;
    struct window of_a = { sweep->area.top, sweep->area.rows, sweep->term, sweep_terms(sweep) };
    struct window of_b = { sweep->area.left + sweep->column, sweep_columns(sweep), of_a.left,
                           of_a.columns };
    const void *a = panel_view(&state->a, piece, of_a), *b = panel_view(&state->b, piece, of_b);
    return (struct distance_args){
        .formula = pairs->formula,
        .a = a,
        .b = b,
        .a_pitch = panel_pitch(&state->a),
        .b_pitch = panel_pitch(&state->b),
        .rows = of_a.rows,
        .columns = of_b.rows,
        .features = of_a.columns,
        .carry = state->carry,
        .first_stretch = sweep->term == 0,
        .last_stretch = sweep_ends_block(sweep),
        .divisors = state->divisors,
        .result = state->distances,
    };
}

static void launch(const struct measuring *state, struct piece *piece, struct distance_args args)
{
    if (state->divisors) {
        struct distance_args divisors = args;
        divisors.formula.fold = FOLD_ABSOLUTE_SUMS;
        divisors.carry = state->divisors;
        divisors.last_stretch = false; /* so that the sums stay there */
        piece_launch(piece, distance, &divisors);
    }
    piece_launch(piece, distance, &args);
}

static enum step measure_all(struct piece *piece)
{
    const struct pairs *pairs = piece->recipe;
    struct measuring *state = piece->state;
    struct window area = area_of(piece);
    uint64_t cells_left_out = 0;
    if (pairs->condensed) { /* each row starts just after the diagonal */
        uint64_t right = area.left + area.columns;
        area.left = MAX(area.left, area.top + 1);
        if (area.left >= right)
            return STEP_DONE;
        area.columns = right - area.left;
        cells_left_out = area.rows * (area.rows - 1) / 2;
    }
    size_t bytes = (area.rows * area.columns - cells_left_out) * pairs->partition.cell_bytes;
    if (!open_panels(state, piece))
        return STEP_AGAIN;
    if (!state->distances) {
        state->distances = piece_scratch(piece, bytes);
        start_sweep(state, piece, area, area.columns + BLOCK_QUANTUM);
    }

    struct distance_args args = next_launch(state, piece);
    args.left = (int64_t)state->sweep.column;
    args.pitch = (int64_t)area.columns;
    args.condensed = pairs->condensed;
    launch(state, piece, args);
    return sweep_advance(&state->sweep, piece, state->distances, bytes);
}

static void start_search(struct measuring *state, struct piece *piece)
{
    const struct pairs *pairs = piece->recipe;
    struct window area = area_of(piece);
    piece->tag = area.left;
    state->heaps = piece_scratch(piece, area.rows * pairs->partition.cell_bytes);
    uint64_t cells = (uint64_t)(SEARCH_BLOCK_CELLS * piece->device->speed);
    uint64_t entries = MAX(SEARCH_ENTRIES_PER_LAUNCH / pairs->k, NARROWEST_SEARCH_BLOCK);
    start_sweep(state, piece, area, MIN(cells / area.rows, entries));
    state->distances = piece_scratch(piece, area.rows * state->sweep.block_columns *
                                                real_size(pairs->formula.f64_result));
}

static enum step search(struct piece *piece)
{
    const struct pairs *pairs = piece->recipe;
    struct measuring *state = piece->state;
    struct sweep *sweep = &state->sweep;
    if (!open_panels(state, piece))
        return STEP_AGAIN;
    if (!state->heaps)
        start_search(state, piece);

    struct distance_args block = next_launch(state, piece);
    block.pitch = block.columns;
    launch(state, piece, block);
    struct nearest_args args = {
        .distances = state->distances,
        .f64 = pairs->formula.f64_result,
        .largest_first = formula_is_similarity(&pairs->formula),
        .rows = block.rows,
        .columns = block.columns,
        .first_index = sweep->column,
        .skip_self = pairs->is_self,
        .diagonal = (int64_t)(sweep->area.top - sweep->area.left - sweep->column),
        .heaps = state->heaps,
        .k = pairs->k,
    };
    if (block.last_stretch)
        piece_launch(piece, nearest, &args);
    return sweep_advance(sweep, piece, state->heaps, block.rows * pairs->partition.cell_bytes);
}

static struct plan plan_with(enum step (*step)(struct piece *), const struct pairs *pairs)
{
    const struct partition *partition = &pairs->partition;
    double row_seconds = (double)pairs->b.rows * pair_seconds(&pairs->formula, pairs->a.columns) +
                         (double)(partition->columns * partition->cell_bytes) * SECONDS_PER_BYTE;
    uint64_t narrowest_block_bytes =
        BLOCK_QUANTUM * real_size(pairs->formula.f64_result || needs_carry(pairs));
    struct plan plan = partition_plan(
        partition, MAX(operand_row_bytes(&pairs->a), narrowest_block_bytes), row_seconds);
    plan.f64 = pairs->formula.f64;
    plan.step = step;
    plan.state_size = sizeof(struct measuring);
    plan.recipe = pairs;
    plan.recipe_size = sizeof *pairs;
    plan.inputs[0] = pairs->a.values;
    plan.inputs[1] = pairs->b.values;
    return plan;
}

struct plan pairs_plan_all(struct pairs *pairs)
{
    uint64_t rows = pairs->a.rows - (pairs->condensed && pairs->a.rows > 0);
    uint64_t share = roundup(MAX(divide_up(rows, pairs->devices), 1), THINNEST_BAND);
    pairs->partition = partition_cut(rows, pairs->b.rows, real_size(pairs->formula.f64_result),
                                     MIN(share, BAND_ROWS));
    return plan_with(measure_all, pairs);
}

struct plan pairs_plan_nearest(struct pairs *pairs)
{
    pairs->partition =
        partition_cut(pairs->a.rows, 1, pairs->k * sizeof(struct neighbour), BAND_ROWS);
    struct plan plan = plan_with(search, pairs);

    uint64_t queries = pairs->a.rows;
    double row_seconds = pair_seconds(&pairs->formula, pairs->a.columns);
    double least_rows = (double)pairs->k * SECONDS_PER_MERGED * SEARCH_OVER_MERGE / row_seconds;
    pairs->divides_b =
        pairs->devices > 1 && queries > 0 &&
        plan.units < (uint64_t)pairs->devices * FEW_BANDS_A_DEVICE &&
        (double)pairs->b.rows > (double)plan.units * fmax(least_rows, SEGMENT_ROWS) &&
        pairs->partition.band_rows == MIN(queries, BAND_ROWS) &&
        queries * pairs->partition.cell_bytes <= MOST_MERGED_BYTES &&
        queries * operand_row_bytes(&pairs->a) <= PARTITION_PIECE_BYTES;
    if (pairs->divides_b) {
        /* Reading a row of b takes as long as measuring it from a warp's queries. */
        partition_pace(&plan, (double)MAX(queries, THINNEST_BAND) * SEGMENT_ROWS * row_seconds);
        plan.units = divide_up(pairs->b.rows, SEGMENT_ROWS);
        plan.min_units = MAX(plan.min_units, (uint64_t)(least_rows / SEGMENT_ROWS));
        plan.max_units = 0;
    }
    return plan;
}
