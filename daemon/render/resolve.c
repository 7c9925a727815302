#include "render/resolve.h"

#include <stdlib.h>

#include "base/order.h"
#include "formula/typed.h"
#include "render/fast.h"
#include "render/losses.h"
#include "render/probe.h"
#include "render/unskew.h"

#define PLAIN_CYCLE 96 /* for a view with nothing to fit */

/* One round of the palette lies between these percentiles. The wide plains outside the set get only
 * its dark beginning, because it does not end below LOWEST_HIGH. */
#define LOW_PERCENTILE 2
#define HIGH_PERCENTILE 96
#define LOWEST_HIGH 128
#define LOWEST_CONVERGING_HIGH 36 /* Newton's method ends in a few steps */

#define CYCLE_STEPS_AN_OCTAVE 4 /* coarse, so that views which are nearly the same agree */

/* A hard limit is HEADROOM times the highest count in a picture of at most this many pixels. */
#define MOST_DRAWN_PIXELS (3840.0 * 2160)
#define HEADROOM 4

#define ORBIT_SHARE 0.2 /* of the progress bar */

/* If the probe took this much time on idle devices, the picture is cut into pieces from the start.
 */
#define SLOW_PROBE_SECONDS 1e-3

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

static double fit_cycle(double low, double high, const struct picture *picture)
{
    const struct typed_formula *typed = typed_formula_of(picture->view.typed);
    enum curve curve = picture->style.curve;
    double lowest = typed && typed->program.converge ? LOWEST_CONVERGING_HIGH : LOWEST_HIGH;
    high = fmax(high, fmax(low + 1, lowest));
    double cycle = curve_inverse(curve, curve_at(curve, high) - curve_at(curve, low));
    char digits[32];
    snprintf(digits, sizeof digits, "%.2e",
             exp2(round(log2(cycle) * CYCLE_STEPS_AN_OCTAVE) / CYCLE_STEPS_AN_OCTAVE));
    return fmax(strtod(digits, NULL), 1e-12);
}

/* If the stage needs anything of the probe, this fills in all that the probe can tell. */
static bool probe_for(enum resolve_stage stage, struct picture *picture, struct task *task,
                      struct error *error)
{
    struct style *style = &picture->style;
    bool lacks_colours = !style->cycle || look_needs_quantiles(style);
    if (!(stage >= RESOLVE_LIMIT && !style->iterations) &&
        !(stage >= RESOLVE_COLOURS && lacks_colours))
        return true;
    struct probe probe;
    if (!probe_picture(&probe, picture, task, error))
        return false;
    if (!style->iterations)
        style->iterations = probe.limit;
    struct percentiles found = percentiles_of(&probe);
    picture->median = found.median;
    if (!style->cycle)
        style->cycle = probe.escaped ? fit_cycle(found.low, found.high, picture) : PLAIN_CYCLE;
    if (look_needs_quantiles(style))
        quantiles_fit(&style->look.quantiles, probe.values, probe.escaped);
    return true;
}

/* With a format, it opens `run` too, which is the caller's to close even after a failure. */
static bool resolve(struct picture *picture, enum resolve_stage stage,
                    const struct strip_format *format, struct run **run, struct task *task,
                    struct error *error)
{
    if (!unskew_resolve(picture, &picture->view, task, error))
        return false;
    bool is_array = format && !product_has_colour(format->product);
    for (struct style asked = picture->style;; picture->style = asked) {
        if (!probe_for(is_array ? RESOLVE_LIMIT : stage, picture, task, error) ||
            (stage >= RESOLVE_PRECISION && !losses_foresee(picture, task, error)))
            return false;
        struct strips strips;
        if (format) {
            strips = strips_of(picture, *format);
            strips.is_slow = task->device_seconds > SLOW_PROBE_SECONDS &&
                             scheduler_report(task->scheduler).runs == 0;
            task_stage(task, ORBIT_SHARE);
        }
        if (stage < RESOLVE_PRECISION || !fast_needs_check(picture))
            return !format || (*run = strips_open(&strips, picture, task, error));
        bool passed, done = fast_check(picture, &passed, format ? &strips : NULL, run, task, error);
        if (passed || !done)
            return done;
        run_close(*run);
        *run = NULL;
        asked.precision = PRECISION_AUTO; /* and the probe, which was in f32 too, is done again */
    }
}

bool picture_resolve(struct picture *picture, enum resolve_stage stage, struct task *task,
                     struct error *error)
{
    return resolve(picture, stage, NULL, &(struct run *){ NULL }, task, error);
}

struct run *picture_start(struct picture *picture, struct strip_format format, struct task *task,
                          struct error *error)
{
    struct run *run = NULL;
    if (resolve(picture, RESOLVE_PRECISION, &format, &run, task, error))
        return run;
    run_close(run);
    return NULL;
}

bool picture_hard_limit(const struct picture *picture, uint64_t *limit, struct task *task,
                        struct error *error)
{
    const struct view *view = &picture->view;
    double shrink = fmin(sqrt(MOST_DRAWN_PIXELS / view->width / view->height), 1);
    struct picture drawn = picture_on_grid(picture, (uint32_t)ceil(view->width * shrink),
                                           (uint32_t)ceil(view->height * shrink));
    drawn.style.precision = PRECISION_AUTO;
    struct strips strips = { picture_scene(&drawn, PRODUCT_COUNT), drawn.crop };
    struct run *run = strips_open(&strips, &drawn, task, error);
    bool done = run;
    *limit = picture->style.iterations;
    for (struct output rows; done && run_has_more(run) && (done = run_next(run, &rows, error));) {
        const uint64_t *counts = rows.bytes->data;
        for (size_t i = 0; i < rows.bytes->size / sizeof *counts; i++)
            while (*limit < counts[i] * HEADROOM)
                *limit *= 2;
        blob_release(rows.bytes);
    }
    run_close(run);
    *limit = MIN(*limit, picture->style.most_iterations);
    return done;
}
