/* a times b, by the device's BLAS. */
#include <limits.h>
#include <math.h>

#include "kernels/matrix/linear.h"
#include "matrix/columns.h"
#include "matrix/matrix.h"
#include "matrix/panel.h"
#include "matrix/problem.h"
#include "matrix/rows.h"

/* A BLAS is efficient from BAND_ROWS up. Narrow matrices take several times that, so that a call
 * has about BAND_VALUES to read or write. */
#define BAND_ROWS 256
#define BAND_VALUES (1 << 18)

/* One band, one stretch and one block of columns are a few milliseconds on a large GPU. */
#define STRETCH_VALUES (1 << 20)
#define LONGEST_STRETCH 65536
#define BLOCK_COLUMNS 131072

#define SECONDS_PER_PRODUCT 5e-14
#define SECONDS_PER_BYTE 3e-11

enum { TRANSPOSE_A = 1, TRANSPOSE_B = 2 };

struct product {
    bool tf32;
    int transpose;
    struct operand a, b; /* as they lie in memory */
    uint64_t rows, depth, columns;
    struct partition partition;
};

static const struct param matmul_params[] = {
    { "transpose", PARAM_CHOICE, offsetof(struct product, transpose), "off",
      .choices = PARAM_CHOICES("off", "a", "b", "a,b", "b,a"),
      .help = "Which inputs to transpose first" },
    { "tf32", PARAM_SWITCH, offsetof(struct product, tf32), "off",
      .help = "Lets a GPU round f32 inputs to 11 bits, for speed" },
    { 0 },
};

static struct window transposed_if(bool transposed, struct window window)
{
    return transposed ? (struct window){ window.left, window.columns, window.top, window.rows }
                      : window;
}

struct multiplying {
    struct sweep sweep;
    struct panel a, b;
    char *result;
};

static void start_piece(struct multiplying *state, struct piece *piece)
{
    const struct product *product = piece->recipe;
    const char *missing = piece->device->kernels->load_blas();
    if (missing)
        error_set(&piece->error, STATUS_SYSTEM, "matmul on %s needs %s", piece->device->info.id,
                  missing);
    struct window area = partition_window(&product->partition, piece);
    state->result = piece_scratch(piece, area.rows * area.columns * product->partition.cell_bytes);

    /* The cut decides the last bits, so it does not depend on the piece's size. */
    double speed = device_speed(piece->device, product->a.f64);
    uint64_t tiles = (uint64_t)ceil(BLOCK_COLUMNS * speed / MATMUL_TILE_COLUMNS);
    uint64_t block = MIN(tiles * MATMUL_TILE_COLUMNS, area.columns);
    uint64_t stretch = MIN(STRETCH_VALUES / product->partition.band_rows, LONGEST_STRETCH);
    stretch = MIN(stretch, panel_most_lines(&state->b, block));
    state->sweep = (struct sweep){ area, product->depth, block, stretch };
}

static enum step multiply(struct piece *piece)
{
    const struct product *product = piece->recipe;
    struct multiplying *state = piece->state;
    uint64_t rows_of_a = product->transpose & TRANSPOSE_A
                             ? product->depth
                             : partition_window(&product->partition, piece).rows;
    if (!panel_open(&state->b, piece, &product->b, product->b.rows) ||
        !panel_open(&state->a, piece, &product->a, rows_of_a))
        return STEP_AGAIN;
    if (!state->result)
        start_piece(state, piece);
    if (piece_failed(piece))
        return STEP_DONE;

    struct sweep *sweep = &state->sweep;
    struct window area = sweep->area;
    struct window of_a = { area.top, area.rows, sweep->term, sweep_terms(sweep) };
    struct window of_b = { of_a.left, of_a.columns, area.left + sweep->column,
                           sweep_columns(sweep) };
    bool a_transposed = product->transpose & TRANSPOSE_A,
         b_transposed = product->transpose & TRANSPOSE_B;
    const void *a = panel_view(&state->a, piece, transposed_if(a_transposed, of_a));
    const void *b = panel_view(&state->b, piece, transposed_if(b_transposed, of_b));
    size_t size = product->partition.cell_bytes;
    struct matmul_args args = {
        .a = a,
        .b = b,
        .result = state->result + sweep->column * size,
        .a_pitch = (int)panel_pitch(&state->a),
        .b_pitch = (int)panel_pitch(&state->b),
        .result_pitch = (int)area.columns,
        .rows = (int)area.rows,
        .columns = (int)of_b.columns,
        .depth = (int)of_b.rows,
        .band_rows = (int)product->partition.band_rows,
        .a_transposed = a_transposed,
        .b_transposed = b_transposed,
        .f64 = product->a.f64,
        .tf32 = product->tf32,
        .accumulate = sweep->term > 0,
    };
    piece_launch(piece, matmul, &args);
    return sweep_advance(sweep, piece, state->result, area.rows * area.columns * size);
}

/* No BLAS takes a depth of 0. */
static enum step deliver_zeros(struct piece *piece)
{
    static char zeros[PARTITION_PIECE_BYTES];
    const struct product *product = piece->recipe;
    struct window area = partition_window(&product->partition, piece);
    size_t bytes = area.rows * area.columns * product->partition.cell_bytes;
    piece_deliver(piece, piece_stage(piece, zeros, bytes), bytes);
    return STEP_DONE;
}

static bool compute(struct problem *problem, struct product *product, struct error *error)
{
    const struct operand *a = &problem->a, *b = &problem->b;
    uint64_t size = real_size(a->f64), widest = MAX(MAX(product->depth, product->columns), 1);
    uint64_t bands = MAX(BAND_VALUES / BAND_ROWS / widest, 1);
    product->a = *a;
    product->b = *b;
    product->partition = partition_cut(product->rows, product->columns, size, bands * BAND_ROWS);
    double row_seconds = (double)product->depth * (double)product->columns * SECONDS_PER_PRODUCT +
                         (double)(widest * size) * SECONDS_PER_BYTE;
    struct plan plan = partition_plan(&product->partition, product->depth * size, row_seconds);
    /* A band fills little of a large GPU, so even a small product uses every stream. */
    uint64_t share = divide_up(plan.units, DEVICE_MAX_STREAMS);
    plan.first_units = MIN(plan.first_units, share);
    plan.min_units = MIN(plan.min_units, share);
    plan.f64 = a->f64;
    plan.step = product->depth ? multiply : deliver_zeros;
    plan.state_size = sizeof(struct multiplying);
    plan.recipe = product;
    plan.recipe_size = sizeof *product;
    plan.inputs[0] = a->values;
    plan.inputs[1] = b->values;
    return result_compute(&problem->result, &plan, error);
}

/* As in NumPy, a vector is a row on the left and a column on the right, has no transpose, and
 * leaves no axis. */
static bool settle_shapes(struct problem *problem, struct product *product, struct error *error)
{
    struct operand *a = &problem->a, *b = &problem->b;
    if (a->dimensions == 0 || b->dimensions == 0)
        return problem_refuse_shapes(problem, "matmul takes matrices and vectors", error);
    int asked = MIN(product->transpose, TRANSPOSE_A | TRANSPOSE_B);
    bool turns_a = a->dimensions == 2 && asked & TRANSPOSE_A,
         turns_b = b->dimensions == 2 && asked & TRANSPOSE_B;
    struct window of_a = transposed_if(turns_a || a->dimensions == 1,
                                       (struct window){ .rows = a->rows, .columns = a->columns });
    struct window of_b =
        transposed_if(turns_b, (struct window){ .rows = b->rows, .columns = b->columns });
    if (of_a.columns != of_b.rows)
        return problem_refuse_shapes(
            problem,
            turns_a || turns_b ? "once transposed, a must have as many columns as b has rows"
                               : "a must have as many columns as b has rows",
            error);
    if (MAX(MAX(b->rows, b->columns), a->columns) > INT_MAX)
        return fail(error, STATUS_LIMIT,
                    "b may have at most %d rows and columns, and a as many columns", INT_MAX);
    if (a->dimensions == 1) {
        a->columns = a->rows;
        a->rows = 1;
    }
    *product = (struct product){ product->tf32, turns_a * TRANSPOSE_A | turns_b * TRANSPOSE_B,
                                 .rows = of_a.rows, of_a.columns, of_b.columns };
    struct result_array *result = &problem->result;
    result->dimensions = a->dimensions + b->dimensions - 2;
    result->rows = result->dimensions == 2 ? product->rows : product->rows * product->columns;
    result->columns = result->dimensions == 2 ? product->columns : 1;
    return true;
}

/* No partial sum in a row of the result is larger than that row of |a| times the peaks. */
struct bound {
    const struct problem *problem;
    const struct product *product;
    double *peaks; /* the largest magnitude in each row of b */
    double reach;  /* of a's row so far */
};

/* Value `index` of the matrix, or of its transpose, in row-major order. */
static double magnitude_at(const struct operand *operand, bool transposed, uint64_t index)
{
    return fabs(operand_get(operand, transposed ? index % operand->rows * operand->columns +
                                                      index / operand->rows
                                                : index));
}

static bool find_peaks(void *context, uint64_t first, uint64_t end, struct error *error)
{
    (void)error;
    const struct bound *bound = context;
    uint64_t columns = bound->product->columns;
    for (uint64_t i = first; i < end; i++) {
        double size = magnitude_at(&bound->problem->b, bound->product->transpose & TRANSPOSE_B, i);
        bound->peaks[i / columns] = MAX(i % columns ? bound->peaks[i / columns] : 0, size);
    }
    return true;
}

static bool check_rows(void *context, uint64_t first, uint64_t end, struct error *error)
{
    struct bound *bound = context;
    for (uint64_t i = first; i < end; i++) {
        uint64_t term = i % bound->product->depth;
        double size = magnitude_at(&bound->problem->a, bound->product->transpose & TRANSPOSE_A, i);
        bound->reach = (term ? bound->reach : 0) + size * bound->peaks[term];
        if (term + 1 == bound->product->depth && !problem_check_reach(bound->reach, error))
            return false;
    }
    return true;
}

static bool check_exactness(const struct problem *problem, const struct product *product,
                            struct error *error)
{
    if (!problem_is_integral(problem) || product->columns == 0)
        return true;
    struct task *task = problem->result.call->task;
    struct blob *peaks = blob_new(product->depth * sizeof(double), "b", error);
    struct bound bound = { problem, product, peaks ? peaks->data : NULL };
    bool exact = peaks && values_visit(&problem->b, find_peaks, &bound, task, error) &&
                 values_visit(&problem->a, check_rows, &bound, task, error);
    blob_release(peaks);
    return exact;
}

static bool pose(struct problem *problem, struct product *product, const struct call *call,
                 uint64_t *bytes, struct error *error)
{
    return params_parse(matmul_params, call->args, product, error) &&
           problem_open(problem, call, PROBLEM_NEEDS_B, error) &&
           settle_shapes(problem, product, error) && result_check(&problem->result, bytes, error) &&
           (product->transpose != TRANSPOSE_B || columns_match_any(problem, error)) &&
           check_exactness(problem, product, error) &&
           problem_check_room(problem, (struct demand){ 0 }, error);
}

static bool check(const struct call *call, uint64_t *bytes, struct error *error)
{
    struct problem problem = { 0 };
    bool valid = pose(&problem, &(struct product){ 0 }, call, bytes, error);
    problem_close(&problem);
    return valid;
}

static bool run(const struct call *call, struct error *error)
{
    struct problem problem = { 0 };
    struct product product;
    bool done = pose(&problem, &product, call, &(uint64_t){ 0 }, error) &&
                problem_draw(&problem, error) && compute(&problem, &product, error);
    problem_close(&problem);
    return done;
}

const struct operation matmul_operation = {
    .name = "matmul",
    .summary = "The matrix product of a and b",
    .params = PROBLEM_TABLES(matmul_params),
    .body_param = "a",
    .content_types = result_content_types,
    .json_schema = RESULT_SCHEMA,
    .headers = result_headers,
    .check = check,
    .run = run,
};
