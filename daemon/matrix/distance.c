/* Distances between rows: all of them, each pair once, or each row's k nearest. */
#include <inttypes.h>

#include "base/memory.h"
#include "kernels/matrix/nearest.h"
#include "matrix/columns.h"
#include "matrix/matrix.h"
#include "matrix/metric.h"
#include "matrix/neighbours.h"
#include "matrix/pairs.h"

struct question {
    struct problem problem;
    const struct arg *b;
    const struct metric *metric;
    double p;
    bool condensed;
    uint64_t k; /* or 0 */
};

static const struct param distance_params[] = {
    { "b", PARAM_FILE, offsetof(struct question, b),
      .help = "The points to measure to, in any form that a can have; a itself unless given" },
    { "condensed", PARAM_SWITCH, offsetof(struct question, condensed), "off",
      .help = "Each pair of a's rows once, as a vector in the order of SciPy's pdist" },
    { "k", PARAM_COUNT, offsetof(struct question, k), .min = 1,
      .help = "Only each row's k nearest, with their indices; without b, itself is left out" },
    { 0 },
};

static bool check_choices(const struct question *question, struct error *error)
{
    if (question->condensed && question->k)
        return fail(error, STATUS_INVALID, "give either k or condensed, not both");
    return !question->condensed || !question->b ||
           fail(error, STATUS_INVALID, "condensed is for the pairs within a, so it takes no b");
}

static bool check_points(const struct operand *points, struct error *error)
{
    return (points->dimensions > 0 && points->columns > 0) ||
           fail(error, STATUS_INVALID, "%s must have a row for each point, but it %s", points->name,
                points->dimensions ? "has no columns" : "is a single number");
}

/* A vector as long as the other's rows is one point. Any other is a column of them. */
static void turn_if_one_point(struct operand *points, const struct operand *other)
{
    if (points->dimensions != 1 || other->dimensions != 2 || points->rows != other->columns)
        return;
    points->dimensions = 2;
    points->columns = points->rows;
    points->rows = 1;
    points->stored = NULL; /* what it remembers is of a column */
}

static bool settle_shapes(struct question *question, struct error *error)
{
    struct problem *problem = &question->problem;
    turn_if_one_point(&problem->a, &problem->b);
    turn_if_one_point(&problem->b, &problem->a);
    const struct operand *a = &problem->a, *b = question->b ? &problem->b : a;
    if (a->columns != b->columns)
        return problem_refuse_shapes(problem, "they must have the same number of columns", error);
    uint64_t candidates = b->rows - (b == a && b->rows > 0), twice_the_pairs;
    if (question->k > candidates)
        return fail(error, STATUS_INVALID,
                    "k must be at most %" PRIu64 ", the number of %s, not %" PRIu64, candidates,
                    b == a ? "other rows in a" : "rows in b", question->k);

    struct result_array *result = &problem->result;
    result->dimensions = question->condensed ? 1 : 2;
    result->rows = a->rows;
    result->columns = question->k ? question->k : b->rows;
    result->with_indices = question->k > 0;
    if (question->condensed) {
        bool overflows = __builtin_mul_overflow(a->rows, candidates, &twice_the_pairs);
        result->rows = overflows ? UINT64_MAX / 2 : twice_the_pairs / 2;
        result->columns = 1;
    }
    return true;
}

/* A row's heap, as it is kept and as it is delivered; and in JSON, distances follow all indices. */
static uint64_t bytes_for_nearest(const struct question *question)
{
    const struct result_array *result = &question->problem.result;
    uint64_t waiting = result->format == RESULT_JSON ? result->rows * real_size(result->f64) : 0;
    return question->k * (2 * sizeof(struct neighbour) + waiting);
}

static bool pose(struct question *question, const struct call *call, uint64_t *bytes,
                 struct error *error)
{
    struct problem *problem = &question->problem;
    return params_parse(distance_params, call->args, question, error) &&
           check_choices(question, error) &&
           metric_parse(&question->metric, &question->p, call->args, error) &&
           problem_open(problem, call,
                        PROBLEM_PAIRS_COLUMNS |
                            (metric_spreads_nan(question->metric) ? PROBLEM_NEEDS_NUMBERS : 0),
                        error) &&
           settle_shapes(question, error) && result_check(&problem->result, bytes, error) &&
           check_points(&problem->a, error) && (!question->b || check_points(&problem->b, error)) &&
           metric_check(question->metric, problem, error) && columns_match_any(problem, error) &&
           memory_check(bytes_for_nearest(question), "keeping the k nearest", error) &&
           metric_check_room(question->metric, problem, bytes_for_nearest(question), error);
}

static bool compute(struct question *question, struct error *error)
{
    struct problem *problem = &question->problem;
    struct pairs pairs = { .is_self = !question->b, question->condensed, question->k };
    if (!metric_prepare(question->metric, question->p, problem, &pairs.formula, error))
        return false;
    pairs.a = problem->a;
    pairs.b = pairs.is_self ? problem->a : problem->b;
    pairs.devices = MAX(scheduler_report(problem->result.call->task->scheduler).ready, 1);
    if (pairs.k)
        return neighbours_compute(&problem->result, &pairs, error);
    struct plan plan = pairs_plan_all(&pairs);
    return result_compute(&problem->result, &plan, error);
}

static bool check(const struct call *call, uint64_t *bytes, struct error *error)
{
    struct question question = { 0 };
    bool valid = pose(&question, call, bytes, error);
    problem_close(&question.problem);
    return valid;
}

static bool run(const struct call *call, struct error *error)
{
    struct question question = { 0 };
    bool done = pose(&question, call, &(uint64_t){ 0 }, error) &&
                problem_draw(&question.problem, error) && compute(&question, error);
    problem_close(&question.problem);
    return done;
}

#define NEIGHBOURS_SCHEMA                                                                    \
    "{\"type\":\"object\",\"required\":[\"index\",\"distance\"],\"properties\":{\"index\":{" \
    "\"type\":\"array\",\"items\":{\"type\":\"array\",\"items\":{\"type\":\"integer\"}}},"   \
    "\"distance\":{\"type\":\"array\",\"items\":{\"type\":\"array\",\"items\":{\"type\":["   \
    "\"number\",\"null\"]}}}}}"

const struct operation distance_operation = {
    .name = "distance",
    .summary = "Distances between the rows of a and b, or each row's k nearest",
    .params = PROBLEM_TABLES(distance_params, metric_params),
    .body_param = "a",
    .content_types = result_content_types,
    .json_schema = "{\"anyOf\":[" RESULT_SCHEMA "," NEIGHBOURS_SCHEMA "]}",
    .headers = result_headers,
    .check = check,
    .run = run,
};
