/* alpha * a + b. */
#include <math.h>

#include "kernels/matrix/linear.h"
#include "matrix/columns.h"
#include "matrix/matrix.h"
#include "matrix/partition.h"
#include "matrix/problem.h"
#include "matrix/rows.h"

#define BAND_VALUES 4096
#define SECONDS_PER_BYTE 2e-10 /* nearly all of it for copying in */

struct sum {
    double alpha;
    bool f64;
    struct partition partition; /* one value to a row */
};

static const struct param saxpy_params[] = {
    { "alpha", PARAM_REAL, offsetof(struct sum, alpha), "1", .min = -INFINITY,
      .help = "What a is multiplied by" },
    { 0 },
};

static enum step add(struct piece *piece)
{
    const struct sum *sum = piece->recipe;
    struct window area = partition_window(&sum->partition, piece);
    size_t offset = area.top * real_size(sum->f64), bytes = area.rows * real_size(sum->f64);
    struct saxpy_args args = { sum->alpha, .count = area.rows, .f64 = sum->f64 };
    args.a = piece_stage(piece, (const char *)piece->inputs[0]->data + offset, bytes);
    args.b = piece_stage(piece, (const char *)piece->inputs[1]->data + offset, bytes);
    args.result = piece_scratch(piece, bytes);
    piece_launch(piece, saxpy, &args);
    piece_deliver(piece, args.result, bytes);
    return STEP_DONE;
}

static bool compute(struct problem *problem, struct sum *sum, struct error *error)
{
    struct result_array *result = &problem->result;
    size_t size = real_size(result->f64);
    sum->f64 = result->f64;
    sum->partition = partition_cut(result->rows * result->columns, 1, size, BAND_VALUES);
    struct plan plan = partition_plan(&sum->partition, size, (double)size * SECONDS_PER_BYTE);
    plan.step = add;
    plan.recipe = sum;
    plan.recipe_size = sizeof *sum;
    plan.inputs[0] = problem->a.values;
    plan.inputs[1] = problem->b.values;
    return result_compute(result, &plan, error);
}

/* As in NumPy, a vector or a single row goes with every row, and a single number with every value.
 */
static bool fits_into(const struct operand *part, const struct operand *whole)
{
    uint64_t count = part->rows * part->columns;
    bool is_row = whole->dimensions == 2 && (part->dimensions == 1 || part->rows == 1);
    return count == 1 || (is_row && count == whole->columns) ||
           (part->dimensions == whole->dimensions && part->rows == whole->rows &&
            part->columns == whole->columns);
}

static bool settle_shapes(struct problem *problem, struct error *error)
{
    const struct operand *a = &problem->a, *b = &problem->b;
    bool a_is_whole = fits_into(b, a) && (a->dimensions >= b->dimensions || !fits_into(a, b));
    const struct operand *whole = a_is_whole ? a : b;
    problem->result.dimensions = whole->dimensions;
    problem->result.rows = whole->rows;
    problem->result.columns = whole->columns;
    return a_is_whole || fits_into(a, b) ||
           problem_refuse_shapes(
               problem,
               "they must have the same shape, or one be a single number or as long as a row",
               error);
}

struct repeating {
    const struct operand *part;
    struct operand whole;
};

static bool repeat_values(void *context, uint64_t first, uint64_t end, struct error *error)
{
    (void)error;
    const struct repeating *repeating = context;
    const struct operand *part = repeating->part, *whole = &repeating->whole;
    for (uint64_t i = first; i < end; i++)
        operand_set(whole, i, operand_get(part, i % (part->rows * part->columns)));
    return true;
}

/* 0 for a part that needs no repeating. */
static uint64_t filled_bytes(const struct operand *part, const struct result_array *result)
{
    uint64_t count = result->rows * result->columns;
    return part->rows * part->columns == count ? 0 : count * real_size(part->f64);
}

static bool repeat_to_fill(struct operand *part, const struct result_array *result,
                           struct error *error)
{
    if (part->rows * part->columns == result->rows * result->columns)
        return true;
    struct operand whole = { part->name, result->rows, result->columns, result->dimensions,
                             part->f64 };
    bool done = operand_allocate(&whole, error) &&
                values_visit(&whole, repeat_values, &(struct repeating){ part, whole },
                             result->call->task, error);
    operand_release(part);
    *part = whole;
    return done;
}

static bool check_exactness(const struct problem *problem, double alpha, struct error *error)
{
    if (!problem_is_integral(problem) || alpha != floor(alpha) || fabs(alpha) > EXACT_INTEGER_LIMIT)
        return true;
    struct task *task = problem->result.call->task;
    struct magnitudes a, b;
    return rows_find_magnitudes(&problem->a, &a, task, error) &&
           rows_find_magnitudes(&problem->b, &b, task, error) &&
           problem_check_reach(fabs(alpha) * a.most + b.most, error);
}

static bool pose(struct problem *problem, struct sum *sum, const struct call *call, uint64_t *bytes,
                 struct error *error)
{
    return params_parse(saxpy_params, call->args, sum, error) &&
           problem_open(problem, call, PROBLEM_NEEDS_B | PROBLEM_PAIRS_COLUMNS, error) &&
           settle_shapes(problem, error) &&
           columns_match(problem, &problem->a, &problem->b, error) &&
           result_check(&problem->result, bytes, error) &&
           check_exactness(problem, sum->alpha, error) &&
           problem_check_room(problem,
                              (struct demand){ filled_bytes(&problem->a, &problem->result),
                                               filled_bytes(&problem->b, &problem->result) },
                              error);
}

static bool check(const struct call *call, uint64_t *bytes, struct error *error)
{
    struct problem problem = { 0 };
    bool valid = pose(&problem, &(struct sum){ 0 }, call, bytes, error);
    problem_close(&problem);
    return valid;
}

static bool run(const struct call *call, struct error *error)
{
    struct problem problem = { 0 };
    struct sum sum;
    bool done =
        pose(&problem, &sum, call, &(uint64_t){ 0 }, error) && problem_draw(&problem, error) &&
        repeat_to_fill(&problem.a, &problem.result, error) &&
        repeat_to_fill(&problem.b, &problem.result, error) && compute(&problem, &sum, error);
    problem_close(&problem);
    return done;
}

const struct operation saxpy_operation = {
    .name = "saxpy",
    .summary = "alpha times a, plus b",
    .params = PROBLEM_TABLES(saxpy_params),
    .body_param = "a",
    .content_types = result_content_types,
    .json_schema = RESULT_SCHEMA,
    .headers = result_headers,
    .check = check,
    .run = run,
};
