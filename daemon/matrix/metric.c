#include "matrix/metric.h"

#include <float.h>
#include <string.h>

#include "matrix/columns.h"
#include "matrix/points.h"
#include "matrix/rows.h"
#include "matrix/stored.h"

/* Beyond these magnitudes, sums of squares leave the range of f32. */
#define F32_SAFE_FROM 0x1p-40
#define F32_SAFE_UP_TO 0x1p50

struct metric {
    enum fold fold;
    enum finish finish;
    point_mapping *mapping;
    uint64_t mapped_columns; /* if the mapping changes their number */

    bool needs_f64; /* whatever the result's type */
};

#define EACH_METRIC(X)                                                            \
    X(euclidean, FOLD_SQUARES, FINISH_SQUARE_ROOT)                                \
    X(sqeuclidean, FOLD_SQUARES, FINISH_AS_IS)                                    \
    X(cityblock, FOLD_ABSOLUTES, FINISH_AS_IS)                                    \
    X(chebyshev, FOLD_LARGEST, FINISH_AS_IS)                                      \
    X(minkowski, FOLD_POWERS, FINISH_ROOT, .needs_f64 = true)                     \
    X(cosine, FOLD_SQUARES, FINISH_COSINE, point_to_direction)                    \
    X(correlation, FOLD_SQUARES, FINISH_COSINE, point_to_centred_direction)       \
    X(hamming, FOLD_UNEQUAL, FINISH_FRACTION)                                     \
    X(jaccard, FOLD_ABSOLUTES, FINISH_JACCARD, point_to_bits)                     \
    X(canberra, FOLD_RELATIVE_GAPS, FINISH_AS_IS)                                 \
    X(braycurtis, FOLD_ABSOLUTES, FINISH_RATIO)                                   \
    X(dot, FOLD_PRODUCTS, FINISH_AS_IS)                                           \
    X(haversine, FOLD_SQUARES, FINISH_ARC, point_to_sphere, 3, .needs_f64 = true) \
    X(l1, FOLD_ABSOLUTES, FINISH_AS_IS)                                           \
    X(manhattan, FOLD_ABSOLUTES, FINISH_AS_IS)                                    \
    X(l2, FOLD_SQUARES, FINISH_SQUARE_ROOT)

#define METRIC_INDEX(name, ...) METRIC_##name,
#define METRIC_NAME(name, ...) #name,
#define METRIC_ROW(name, ...) { __VA_ARGS__ },

enum metric_index { EACH_METRIC(METRIC_INDEX) };
static const char *const names[] = { EACH_METRIC(METRIC_NAME) NULL };
static const struct metric metrics[] = { EACH_METRIC(METRIC_ROW) };

struct choice {
    enum metric_index metric;
    double p;
};

const struct param metric_params[] = {
    { "metric", PARAM_CHOICE, offsetof(struct choice, metric), "euclidean", .choices = names,
      .help = "As in SciPy; haversine takes latitude and longitude in degrees, and gives km; "
              "with "
              "dot, k gives the largest" },
    { "p", PARAM_REAL, offsetof(struct choice, p), .min = 1e-3,
      .help = "The order of minkowski: 2 unless given; inf is chebyshev" },
    { 0 },
};

bool metric_parse(const struct metric **metric, double *p, const struct args *args,
                  struct error *error)
{
    const struct arg *name = args_find(args, "metric"), *order = args_find(args, "p");
    bool is_minkowski = name && name->text && strcasecmp(name->text, "minkowski") == 0;
    struct choice choice = { .p = 2 };
    if (is_minkowski && order && order->text && strcasecmp(order->text, "inf") == 0)
        choice.metric = METRIC_chebyshev;
    else if (!params_parse(metric_params, args, &choice, error))
        return false;
    if (order && !is_minkowski)
        return fail(error, STATUS_INVALID, "p goes with metric=minkowski, not with %s",
                    names[choice.metric]);
    if (choice.metric == METRIC_minkowski && (choice.p == 1 || choice.p == 2))
        choice.metric = choice.p == 1 ? METRIC_cityblock : METRIC_euclidean;
    *metric = &metrics[choice.metric];
    *p = choice.p;
    return true;
}

bool metric_spreads_nan(const struct metric *metric)
{
    return metric->fold != FOLD_UNEQUAL && metric->mapping != point_to_bits;
}

bool metric_check(const struct metric *metric, struct problem *problem, struct error *error)
{
    struct task *task = problem->result.call->task;
    struct operand *a = &problem->a, *b = &problem->b;
    if (metric->finish == FINISH_COSINE && (a->dimensions == 1 || b->dimensions == 1))
        return fail(
            error, STATUS_INVALID,
            "a vector is a column of one-dimensional points, which have no angle between them; "
            "send each point as a row, as in [[1,0,1]]");
    return metric->finish != FINISH_ARC || (columns_put_latitude_first(problem, error) &&
                                            rows_visit(a, points_check_on_earth, a, task, error) &&
                                            rows_visit(b, points_check_on_earth, b, task, error));
}

/* Leaves out a random operand that is not drawn yet. */
static bool find_magnitudes(const struct problem *problem, struct magnitudes *both,
                            struct error *error)
{
    struct task *task = problem->result.call->task;
    struct magnitudes a = { INFINITY, 0 }, b = a;
    if ((problem->a.values && !rows_find_magnitudes(&problem->a, &a, task, error)) ||
        (problem->b.values && !rows_find_magnitudes(&problem->b, &b, task, error)))
        return false;
    *both = (struct magnitudes){ MIN(a.least, b.least), MAX(a.most, b.most) };
    return true;
}

/* Whether f64 can hold every sum of |u − v|^p. Two values that differ do so by at least the last
 * bit of the smaller, and by at most twice the larger. */
static bool powers_fit(struct magnitudes values, double p, uint64_t columns)
{
    return pow(values.least * (DBL_EPSILON / 2), p) >= DBL_MIN &&
           pow(2 * values.most, p) * (double)columns < DBL_MAX;
}

/* Tiny values beside larger ones are common, as among probabilities, and must not cost all of them
 * the slow fold. So only the largest decides. */
static bool squares_fit(struct magnitudes values, uint64_t columns)
{
    return values.most == 0 ||
           powers_fit((struct magnitudes){ values.most, values.most }, 2, columns);
}

static bool needs_wider_squares(struct magnitudes values)
{
    return values.least < F32_SAFE_FROM || values.most > F32_SAFE_UP_TO;
}

/* With the row that is being mapped. 0 if the operand serves as it is. */
static uint64_t copy_bytes(const struct metric *metric, const struct operand *operand, bool f64)
{
    if (!operand->name || (!metric->mapping && operand->f64 == f64))
        return 0;
    uint64_t columns = metric->mapped_columns ? metric->mapped_columns : operand->columns;
    return columns * (operand->rows * real_size(f64) + sizeof(double));
}

static bool has_room(const struct metric *metric, const struct problem *problem, bool f64,
                     uint64_t beside, struct error *error)
{
    struct demand demand = { copy_bytes(metric, &problem->a, f64),
                             copy_bytes(metric, &problem->b, f64), beside };
    return problem_check_room(problem, demand, error);
}

/* The values are looked at only if the answer depends on them. */
bool metric_check_room(const struct metric *metric, const struct problem *problem, uint64_t beside,
                       struct error *error)
{
    bool f64 = problem->result.f64 || metric->needs_f64;
    struct magnitudes values = { 1, 1 };
    if (!f64 && metric->finish == FINISH_SQUARE_ROOT &&
        !has_room(metric, problem, true, beside, error) &&
        !find_magnitudes(problem, &values, error))
        return false;
    return has_room(metric, problem, f64 || needs_wider_squares(values), beside, error);
}

static bool map_operand(const struct metric *metric, struct operand *operand, bool f64,
                        struct task *task, struct error *error)
{
    if (!operand->values || (!metric->mapping && operand->f64 == f64))
        return true;
    uint64_t columns = metric->mapped_columns ? metric->mapped_columns : operand->columns;
    struct derivation derivation = { operand->f64, f64, (void (*)(void))metric->mapping };
    struct blob *known = stored_recall(operand->stored, derivation);
    if (known) {
        blob_release(operand->values);
        operand->values = known;
        operand->columns = columns;
        operand->f64 = f64;
        return true;
    }
    if (!points_map(operand, (struct points_change){ f64, columns, metric->mapping }, task, error))
        return false;
    stored_remember(operand->stored, derivation, operand->values);
    return true;
}

bool metric_prepare(const struct metric *metric, double p, struct problem *problem,
                    struct metric_formula *formula, struct error *error)
{
    struct task *task = problem->result.call->task;
    bool f64 = problem->result.f64 || metric->needs_f64;
    bool has_squares = metric->finish == FINISH_SQUARE_ROOT;
    bool has_powers = metric->fold == FOLD_POWERS && p > 1;
    struct magnitudes values = { 1, 1 };
    if ((has_squares || has_powers) && !find_magnitudes(problem, &values, error))
        return false;
    f64 |= needs_wider_squares(values);
    if (!map_operand(metric, &problem->a, f64, task, error) ||
        !map_operand(metric, &problem->b, f64, task, error))
        return false;
    *formula = (struct metric_formula){ metric->fold, metric->finish,     p, problem->a.columns,
                                        f64,          problem->result.f64 };
    if ((has_powers && !powers_fit(values, p, formula->features)) ||
        (has_squares && !squares_fit(values, formula->features))) {
        formula->fold = FOLD_NORM;
        formula->finish = FINISH_AS_IS;
    } else if (formula->fold == FOLD_POWERS && p == floor(p) && p <= LARGEST_WHOLE_POWER) {
        formula->fold = FOLD_WHOLE_POWERS;
    }
    return true;
}
