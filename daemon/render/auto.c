#include "render/auto.h"

#include <stdlib.h>

#include "base/order.h"
#include "formula/dynamics.h"
#include "render/probe.h"

#define LAST_LIMIT (UINT64_C(1) << 30)

#define PLAIN_CYCLE 96 /* for a view with nothing to fit */

/* One round of the palette lies between these percentiles. The wide plains outside the set get only
 * its dark beginning, because it does not end below LOWEST_HIGH. */
#define LOW_PERCENTILE 2
#define HIGH_PERCENTILE 96
#define LOWEST_HIGH 128

#define CYCLE_STEPS_AN_OCTAVE 4 /* coarse, so that views which are nearly the same agree */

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

bool auto_resolve(struct picture *picture, const struct limits *limits, struct task *task,
                  double *median, struct error *error)
{
    struct style *style = &picture->style;
    *median = NAN;
    if (style->iterations && style->cycle && !look_needs_quantiles(style))
        return true;
    struct probe probe;
    if (!probe_picture(&probe, picture, MIN(last_limit_of(&picture->view), limits->max_iterations),
                       task, error))
        return false;
    style->iterations = probe.limit;
    struct percentiles found = percentiles_of(&probe);
    *median = found.median;
    if (!style->cycle)
        style->cycle = probe.escaped ? fit_cycle(found.low, found.high, style->curve) : PLAIN_CYCLE;
    if (look_needs_quantiles(style))
        quantiles_fit(&style->look.quantiles, probe.values, probe.escaped);
    return true;
}
