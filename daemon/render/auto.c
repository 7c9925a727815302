#include "render/auto.h"

#include <stdlib.h>
#include <string.h>

#include "render/strips.h"
#include "view/critical.h"
#include "view/pinch.h"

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

struct census {
    double values[PROBE_POINTS]; /* smooth values; those that escaped are first */
    int points, escaped, undecided;
    int late; /* escaped, but would not have under the limit before */
};

static bool take_values(void *context, struct output output, struct error *error)
{
    (void)error;
    struct census *census = context;
    memcpy(census->values + census->points, output.bytes->data, output.bytes->size);
    census->points += (int)(output.bytes->size / sizeof(double));
    blob_release(output.bytes);
    return true;
}

static bool probe(struct census *census, const struct picture *picture, uint32_t side,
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
    census->points = census->escaped = census->undecided = census->late = 0;
    task_phase(task, "probe");
    bool done = run_each(task, &plan, take_values, census, error);
    drawing_release(&plan);

    /* Direct iteration knows the main bulbs by itself. */
    const struct formula *formula = &strips.scene.formula;
    bool may_be_pinched = formula->precision == PRECISION_PERTURB && !formula->is_julia;
    for (int i = 0; i < census->points; i++) {
        double value = census->values[i];
        census->undecided +=
            value == INFINITY && !(may_be_pinched && pinch_holds(&coarse.view, &strips.scene.grid,
                                                                 i % (int)side, i / (int)side));
        if (isfinite(value)) {
            census->values[census->escaped++] = fmax(value, 0);
            census->late += value * GROWTH > (double)limit;
        }
    }
    return done;
}

/* Some points never get decided, such as those on a neutral cycle. Once the others have all but
 * stopped escaping, a higher limit would only cost time. But in a Julia set, a whole region may
 * be about to escape along with 0. */
static bool is_settled(const struct census *census, const struct view *view, uint64_t limit)
{
    return census->undecided * PROBE_POINTS <= HARDLY_ANY * census->points ||
           (census->escaped > 8 * census->late && census->late <= HARDLY_ANY / 2 &&
            (!view->is_julia || critical_count(view) * GROWTH <= limit));
}

static bool raise_limit(struct census *census, struct picture *picture, uint64_t last_limit,
                        struct task *task, struct error *error)
{
    uint64_t limit = MIN(FIRST_LIMIT, last_limit);
    for (uint32_t side = PROBE_SIDE;;) {
        if (!probe(census, picture, side, limit, task, error))
            return false;
        if (side == SCOUT_SIDE && census->undecided < census->points) {
            side = PROBE_SIDE;
        } else if (is_settled(census, &picture->view, limit) || limit == last_limit) {
            picture->style.iterations = limit;
            return true;
        } else {
            limit = MIN(limit * GROWTH, last_limit);
            if (census->undecided == census->points && limit >= SCOUT_FROM)
                side = SCOUT_SIDE;
        }
    }
}

/* Quickselect, which leaves the values in another order. qsort would cost a tenth of a frame. */
static double percentile(struct census *census, int percent)
{
    double *values = census->values;
    int wanted = (census->escaped - 1) * percent / 100;
    for (int low = 0, high = census->escaped - 1; low < high;) {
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

static double fit_cycle(struct census *census, enum curve curve)
{
    if (census->escaped == 0)
        return PLAIN_CYCLE;
    double low = percentile(census, LOW_PERCENTILE), high = percentile(census, HIGH_PERCENTILE);
    high = fmax(high, fmax(low + 1, LOWEST_HIGH));
    double cycle = curve == CURVE_ROOT ? pow(sqrt(high) - sqrt(low), 2) : high - low;
    char digits[32];
    snprintf(digits, sizeof digits, "%.2e",
             exp2(round(log2(cycle) * CYCLE_STEPS_AN_OCTAVE) / CYCLE_STEPS_AN_OCTAVE));
    return fmax(strtod(digits, NULL), 1e-12);
}

bool auto_resolve(struct picture *picture, const struct limits *limits, struct task *task,
                  double *median, struct error *error)
{
    struct style *style = &picture->style;
    *median = NAN;
    if (style->iterations && style->cycle)
        return true;
    struct census census;
    if (!(style->iterations ? probe(&census, picture, PROBE_SIDE, style->iterations, task, error)
                            : raise_limit(&census, picture, MIN(LAST_LIMIT, limits->max_iterations),
                                          task, error)))
        return false;
    if (!style->cycle)
        style->cycle = fit_cycle(&census, style->curve);
    if (census.escaped)
        *median = percentile(&census, 50);
    return true;
}
