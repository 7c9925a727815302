#include "render/auto.h"

#include <stdlib.h>
#include <string.h>

#include "formula/critical.h"
#include "formula/dynamics.h"
#include "formula/parabolic.h"
#include "render/strips.h"

#define PROBE_SIDE 64
#define PROBE_POINTS (PROBE_SIDE * PROBE_SIDE)
#define HARDLY_ANY (PROBE_POINTS / 512)

#define FIRST_LIMIT 4096
#define LAST_LIMIT (UINT64_C(1) << 30)
#define GROWTH 4

/* While nothing escapes at all, a few points are enough to find out when something does. */
#define SCOUT_SIDE 8
#define SCOUT_FROM 65536

#define PLAIN_CYCLE 96 /* for a view with nothing to fit */

/* One round of the palette lies between these percentiles. The wide plains outside the set get only
 * its dark beginning, because it does not end below LOWEST_HIGH. */
#define LOW_PERCENTILE 2
#define HIGH_PERCENTILE 96
#define LOWEST_HIGH 128

#define CYCLE_STEPS_AN_OCTAVE 4 /* coarse, so that views which are nearly the same agree */

struct probe_statistics {
    double values[PROBE_POINTS]; /* smooth values; those that escaped are first */
    int points, escaped, undecided;
    int late; /* escaped, but would not have under the limit before */
};

static bool take_values(void *context, struct output output, struct error *error)
{
    (void)error;
    struct probe_statistics *statistics = context;
    memcpy(statistics->values + statistics->points, output.bytes->data, output.bytes->size);
    statistics->points += (int)(output.bytes->size / sizeof(double));
    blob_release(output.bytes);
    return true;
}

static bool probe(struct probe_statistics *statistics, const struct picture *picture, uint32_t side,
                  uint64_t limit, struct task *task, struct error *error)
{
    struct picture coarse = *picture;
    coarse.view.width = coarse.view.height = side;
    coarse.style =
        (struct style){ limit, .bailout = picture->style.bailout, .samples = 1, .shortcuts = true };
    struct strips strips = { picture_scene(&coarse, PRODUCT_PROBE), { 0, 0, side, side } };
    struct plan plan;
    if (!strips_plan(&plan, &strips, &coarse, task, error))
        return false;
    plan.silent = true;
    statistics->points = statistics->escaped = statistics->undecided = statistics->late = 0;
    task_phase(task, "probe");
    bool done = run_each(task, &plan, take_values, statistics, error);
    drawing_release(&plan);

    /* Direct iteration knows the main bulbs by itself. */
    const struct iteration *iteration = &strips.scene.iteration;
    bool may_be_parabolic = iteration->variant.method == METHOD_PERTURBATION &&
                            !iteration->is_julia && formula_is_quadratic(&iteration->formula);
    for (int i = 0; i < statistics->points; i++) {
        double value = statistics->values[i];
        statistics->undecided +=
            value == INFINITY &&
            !(may_be_parabolic && parabolic_point_holds(&coarse.view, &strips.scene.camera,
                                                        i % (int)side, i / (int)side));
        if (isfinite(value)) {
            statistics->values[statistics->escaped++] = fmax(value, 0);
            statistics->late += value * GROWTH > (double)limit;
        }
    }
    return done;
}

/* Some points never get decided, such as those on a neutral cycle. Once the others have all but
 * stopped escaping, a higher limit would only cost time. But in a Julia set, a whole region may
 * be about to escape along with 0. */
static bool is_settled(const struct probe_statistics *statistics, const struct view *view,
                       uint64_t limit)
{
    return statistics->undecided * PROBE_POINTS <= HARDLY_ANY * statistics->points ||
           (statistics->escaped > 8 * statistics->late && statistics->late <= HARDLY_ANY / 2 &&
            (!view->is_julia || critical_count(view) * GROWTH <= limit));
}

static bool raise_limit(struct probe_statistics *statistics, struct picture *picture,
                        uint64_t last_limit, struct task *task, struct error *error)
{
    uint64_t limit = MIN(FIRST_LIMIT, last_limit);
    for (uint32_t side = PROBE_SIDE;;) {
        if (!probe(statistics, picture, side, limit, task, error))
            return false;
        if (side == SCOUT_SIDE && statistics->undecided < statistics->points) {
            side = PROBE_SIDE;
        } else if (is_settled(statistics, &picture->view, limit) || limit == last_limit) {
            picture->style.iterations = limit;
            return true;
        } else {
            limit = MIN(limit * GROWTH, last_limit);
            if (statistics->undecided == statistics->points && limit >= SCOUT_FROM)
                side = SCOUT_SIDE;
        }
    }
}

/* Quickselect, which leaves the values in another order. qsort would cost a tenth of a frame. */
static double percentile(struct probe_statistics *statistics, int percent)
{
    double *values = statistics->values;
    int wanted = (statistics->escaped - 1) * percent / 100;
    for (int low = 0, high = statistics->escaped - 1; low < high;) {
        double pivot = values[wanted];
        int left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < wanted ? left : low;
        high = wanted < left ? right : high;
    }
    return values[wanted];
}

static double fit_cycle(struct probe_statistics *statistics, enum curve curve)
{
    if (statistics->escaped == 0)
        return PLAIN_CYCLE;
    double low = percentile(statistics, LOW_PERCENTILE),
           high = percentile(statistics, HIGH_PERCENTILE);
    high = fmax(high, fmax(low + 1, LOWEST_HIGH));
    double cycle = curve_inverse(curve, curve_at(curve, high) - curve_at(curve, low));
    char digits[32];
    snprintf(digits, sizeof digits, "%.2e",
             exp2(round(log2(cycle) * CYCLE_STEPS_AN_OCTAVE) / CYCLE_STEPS_AN_OCTAVE));
    return fmax(strtod(digits, NULL), 1e-12);
}

/* Folds make whole regions of chaos, whose orbits neither escape nor repeat, or leak out at any
 * count. No limit decides those, so it stops at one that suffices for places of this depth. */
static uint64_t last_limit_of(const struct view *view)
{
    if (!formula_has_folds(&view->formula))
        return LAST_LIMIT;
    const int64_t limit_an_octave = 8192;
    int64_t octaves = 2 - mpfr_get_exp(view->span_y), limit = limit_an_octave / 2;
    while (limit < limit_an_octave * octaves && limit < (int64_t)LAST_LIMIT)
        limit *= 4;
    return limit;
}

bool auto_resolve(struct picture *picture, const struct limits *limits, struct task *task,
                  double *median, struct error *error)
{
    struct style *style = &picture->style;
    *median = NAN;
    if (style->iterations && style->cycle && !look_needs_quantiles(style))
        return true;
    struct probe_statistics statistics;
    if (!(style->iterations
              ? probe(&statistics, picture, PROBE_SIDE, style->iterations, task, error)
              : raise_limit(&statistics, picture,
                            MIN(last_limit_of(&picture->view), limits->max_iterations), task,
                            error)))
        return false;
    if (!style->cycle)
        style->cycle = fit_cycle(&statistics, style->curve);
    if (look_needs_quantiles(style))
        quantiles_fit(&style->look.quantiles, statistics.values, statistics.escaped);
    if (statistics.escaped)
        *median = percentile(&statistics, 50);
    return true;
}
