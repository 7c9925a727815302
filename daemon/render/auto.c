#include "render/auto.h"

#include <stdlib.h>

#include "base/order.h"
#include "render/probe.h"
#include "render/strips.h"

#define PLAIN_CYCLE 96 /* for a view with nothing to fit */

/* One round of the palette lies between these percentiles. The wide plains outside the set get only
 * its dark beginning, because it does not end below LOWEST_HIGH. */
#define LOW_PERCENTILE 2
#define HIGH_PERCENTILE 96
#define LOWEST_HIGH 128

#define CYCLE_STEPS_AN_OCTAVE 4 /* coarse, so that views which are nearly the same agree */

/* A hard limit is found on a picture of at most this many pixels, and allows for a finer one. */
#define MOST_DRAWN_PIXELS (3840.0 * 2160)
#define HEADROOM 4

struct percentiles {
    double low, median, high;
};

/* NaN if nothing escaped. It leaves the values in another order. */
static struct percentiles percentiles_of(struct probe *probe)
{
    if (probe->escaped == 0)
        return (struct percentiles){ NAN, NAN, NAN };
    int last = probe->escaped - 1;
    int low = last * LOW_PERCENTILE / 100, middle = last / 2, high = last * HIGH_PERCENTILE / 100;

    /* Each leaves the lesser values in front for the next. */
    struct percentiles found;
    found.high = select_value(probe->values, last + 1, high);
    found.median = select_value(probe->values, high + 1, middle);
    found.low = select_value(probe->values, middle + 1, low);
    return found;
}

static double fit_cycle(double low, double high, enum curve curve)
{
    high = fmax(high, fmax(low + 1, LOWEST_HIGH));
    double cycle = curve_inverse(curve, curve_at(curve, high) - curve_at(curve, low));
    char digits[32];
    snprintf(digits, sizeof digits, "%.2e",
             exp2(round(log2(cycle) * CYCLE_STEPS_AN_OCTAVE) / CYCLE_STEPS_AN_OCTAVE));
    return fmax(strtod(digits, NULL), 1e-12);
}

bool auto_resolve(struct picture *picture, struct task *task, double *median, struct error *error)
{
    struct style *style = &picture->style;
    *median = NAN;
    if (style->iterations && style->cycle && !look_needs_quantiles(style))
        return true;
    struct probe probe;
    if (!probe_picture(&probe, picture, task, error))
        return false;
    if (!style->iterations)
        style->iterations = probe.limit;
    struct percentiles found = percentiles_of(&probe);
    *median = found.median;
    if (!style->cycle)
        style->cycle = probe.escaped ? fit_cycle(found.low, found.high, style->curve) : PLAIN_CYCLE;
    if (look_needs_quantiles(style))
        quantiles_fit(&style->look.quantiles, probe.values, probe.escaped);
    return true;
}

static bool take_highest(void *context, struct output output, struct error *error)
{
    (void)error;
    uint64_t *highest = context, *counts = output.bytes->data;
    for (size_t i = 0; i < output.bytes->size / sizeof *counts; i++)
        *highest = MAX(*highest, counts[i]);
    blob_release(output.bytes);
    return true;
}

bool auto_hard_limit(const struct picture *picture, uint64_t *limit, struct task *task,
                     struct error *error)
{
    struct picture drawn = *picture;
    struct view *view = &drawn.view;
    double shrink = fmin(sqrt(MOST_DRAWN_PIXELS / view->width / view->height), 1);
    view->width = (uint32_t)ceil(view->width * shrink);
    view->height = (uint32_t)ceil(view->height * shrink);
    drawn.style.samples = 1;
    drawn.style.precision = PRECISION_AUTO;
    struct strips strips = { picture_scene(&drawn, PRODUCT_COUNT),
                             { 0, 0, view->width, view->height } };
    struct plan plan;
    if (!strips_plan(&plan, &strips, &drawn, task, error))
        return false;
    task_phase(task, "render");
    uint64_t highest = 0;
    bool done = run_each(task, &plan, take_highest, &highest, error);
    drawing_release(&plan);
    for (*limit = picture->style.iterations; *limit < highest * HEADROOM;)
        *limit *= 2;
    *limit = MIN(*limit, picture->style.most_iterations);
    return done;
}
