/* One tile of distances, included once for each type with metric_template.h's parameters. Rows of
 * b are packed side by side in strips, so that each lane of a vector follows one pair. */
#include "kernels/matrix/metric_template.h"

#define LANES ((int)(STRIP_BYTES / sizeof(REAL)))

static void TYPED(pack_strip)(const struct distance_args *args, size_t column, REAL (*strip)[LANES])
{
    const REAL *b = args->b;
    for (int lane = 0; lane < LANES; lane++) {
        const REAL *row = b + MIN(column + lane, args->columns - 1) * args->b_pitch;
        for (size_t feature = 0; feature < args->features; feature++)
            strip[feature][lane] = row[feature];
    }
}

KERNEL_FN void TYPED(store_sums)(const struct distance_args *args, int64_t row, int64_t column,
                                 REAL *sums)
{
    int64_t from = MAX(distance_first_column(args, row) - column, 0);
    int64_t to = MIN(args->columns - column, LANES);
    if (args->carry)
        for (int64_t lane = from; lane < to; lane++)
            sums[lane] = TYPED(carry_sum)(args, row, column + lane, sums[lane]);
    if (!args->last_stretch)
        return;
    TYPED(finish_sums)(&args->formula, sums, LANES);
    int64_t start = distance_row_start(args, row) + column;
    if (args->formula.f64 != args->formula.f64_result)
        for (int64_t lane = from; lane < to; lane++)
            ((float *)args->result)[start + lane] = (float)sums[lane];
    else if (to - from == LANES)
        memcpy((REAL *)args->result + start, sums, STRIP_BYTES);
    else if (to > from)
        memcpy((REAL *)args->result + (start + from), sums + from, (to - from) * sizeof(REAL));
}

KERNEL_FN void TYPED(fold_group)(enum fold fold, const struct distance_args *args, size_t row,
                                 REAL (*strip)[LANES], REAL (*totals)[LANES])
{
    const REAL *a[GROUP_ROWS];
    REAL sums[GROUP_ROWS][LANES];
    UNROLLED
    for (int i = 0; i < GROUP_ROWS; i++) {
        a[i] = (const REAL *)args->a + MIN(row + i, args->rows - 1) * args->a_pitch;
        for (int lane = 0; lane < LANES; lane++)
            sums[i][lane] = 0;
    }
    double p = args->formula.p;
    for (size_t feature = 0; feature < args->features; feature++) {
        UNROLLED
        for (int i = 0; i < GROUP_ROWS; i++) {
            VECTORISED
            for (int lane = 0; lane < LANES; lane++)
                sums[i][lane] = TYPED(fold_feature)(fold, sums[i][lane], a[i][feature],
                                                    strip[feature][lane], p);
        }
    }
    memcpy(totals, sums, sizeof sums);
}

/* Not inlined, so that the sums have the registers to themselves. */
__attribute__((noinline)) static void TYPED(sum_group)(const struct distance_args *args, size_t row,
                                                       REAL (*strip)[LANES], REAL (*totals)[LANES])
{
    switch (args->formula.fold) {
#define FOLD_GROUP(fold)                                   \
    case fold:                                             \
        TYPED(fold_group)(fold, args, row, strip, totals); \
        break;
        EACH_FOLD(FOLD_GROUP)
#undef FOLD_GROUP
    }
}

static void TYPED(measure_tile)(void *context, size_t index)
{
    const struct tiling *tiling = context;
    const struct distance_args *args = tiling->args;
    size_t top = index / tiling->across * TILE_ROWS, bottom = MIN(top + TILE_ROWS, args->rows);
    size_t left = index % tiling->across * tiling->tile_columns;
    size_t strips = (MIN(tiling->tile_columns, args->columns - left) + LANES - 1) / LANES;

    _Alignas(VECTOR_BYTES) REAL packed[DISTANCE_STRETCH][LANES];
    for (size_t strip = 0; strip < strips; strip++)
        TYPED(pack_strip)(args, left + strip * LANES, &packed[strip * args->features]);
    for (size_t row = top; row < bottom; row += GROUP_ROWS) {
        for (size_t strip = 0; strip < strips; strip++) {
            _Alignas(VECTOR_BYTES) REAL sums[GROUP_ROWS][LANES];
            TYPED(sum_group)(args, row, &packed[strip * args->features], sums);
            for (size_t i = 0; i < GROUP_ROWS && row + i < args->rows; i++)
                TYPED(store_sums)(args, row + i, left + strip * LANES, sums[i]);
        }
    }
}

#undef LANES
#undef REAL
#undef TYPED
#undef MATH
