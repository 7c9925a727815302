#include "movie/glide.h"

#include "render/auto.h"

#define LAST_KEY GLIDE_STRETCHES
#define TOLERANCE 3.0 /* how much faster or slower than its best a view's palette may be */

/* The most that they change from one frame to the next. */
#define PACE_RATIO 1.02
#define ITERATIONS_RATIO 1.05

/* ---- What `render` would choose ---- */

struct fit {
    uint64_t iterations;
    double cycle, median; /* the median is NaN if there was nothing to fit */
    struct quantiles quantiles;
};

/* The last picture's limit, once it has one, is the most that this may choose. */
static bool fit_view(struct fit *fit, const struct glide *glide, const struct zoom *zoom, int key,
                     const struct call *call, struct error *error)
{
    struct picture picture;
    if (!zoom_picture(zoom, (double)key / LAST_KEY, &picture, error))
        return false;
    struct style *style = &picture.style;
    struct limits limits = *call->limits;
    limits.max_iterations = style->iterations ? style->iterations : limits.max_iterations;
    style->iterations = glide->fits_iterations ? 0 : style->iterations;
    bool done = auto_resolve(&picture, &limits, call->task, &fit->median, error);
    fit->iterations = style->iterations;
    fit->cycle = style->cycle;
    fit->quantiles = style->look.quantiles;
    picture_free(&picture);
    return done;
}

/* The deeper end comes first, because the orbit for the others must last as long as its limit. */
static bool fit_views(struct fit *fits, const struct glide *glide, struct zoom *zoom,
                      const struct call *call, struct error *error)
{
    int deepest = zoom_goes_out(zoom) ? 0 : LAST_KEY;
    if (!fit_view(&fits[deepest], glide, zoom, deepest, call, error))
        return false;
    zoom->last.style.iterations = fits[deepest].iterations;
    if (!zoom_trace_orbit(zoom, call->task, error))
        return false;
    for (int key = 0; key <= LAST_KEY; key++)
        if (key != deepest && !fit_view(&fits[key], glide, zoom, key, call, error))
            return false;
    if (glide->last_cycle && !zoom->last.style.cycle)
        fits[LAST_KEY].cycle = glide->last_cycle;
    zoom->last.style.cycle = fits[LAST_KEY].cycle;
    return true;
}

/* ---- Keys ---- */

/* A key meets the need of the next deeper one too, since what lies between them was not probed. */
static void plan_iterations(double *limits, const struct fit *fits, bool goes_out, double ratio)
{
    for (int key = 0; key <= LAST_KEY; key++) {
        for (int other = 0; other <= LAST_KEY; other++) {
            int deeper_by = goes_out ? key - other : other - key;
            double need = (double)fits[other].iterations / pow(ratio, MAX(deeper_by - 1, 0));
            limits[key] = fmax(limits[key], need);
        }
    }
}

/* The key that lies this part of the way back from `later` to `earlier`. The pace changes
 * geometrically and the middle linearly; the shift takes up the integral of middle · d(pace). */
static struct colour_key key_between(struct colour_key later, struct colour_key earlier,
                                     double part)
{
    double growth = log(earlier.pace / later.pace), rise = earlier.middle - later.middle;
    if (growth == 0)
        return later;
    double gained = later.pace * expm1(growth * part);
    struct colour_key key = { later.pace + gained, .middle = later.middle + rise * part };
    key.shift = later.shift - later.middle * gained - rise * (part * key.pace - gained / growth);
    return key;
}

static struct colour_key best_key(struct fit fit, enum curve curve)
{
    double pace = curve == CURVE_ROOT ? pow(fit.cycle, -0.5) : 1 / curve_at(curve, fit.cycle);
    return (struct colour_key){ pace, .middle = curve_at(curve, fmax(fit.median, 0)) };
}

static double clamp_ratio(double value, double near, double ratio)
{
    return fmin(fmax(value, near / ratio), near * ratio);
}

static void plan_colours(struct colour_key *keys, const struct fit *fits, enum curve curve,
                         double ratio)
{
    keys[LAST_KEY] = best_key(fits[LAST_KEY], curve);
    for (int i = LAST_KEY - 1; i >= 0; i--) {
        struct colour_key later = keys[i + 1];
        struct colour_key key = isnan(fits[i].median) ? later : best_key(fits[i], curve);
        double fair = clamp_ratio(later.pace, key.pace, TOLERANCE);
        key.pace = clamp_ratio(fair, later.pace, ratio);
        key.shift = key_between(later, key, 1).shift;
        keys[i] = key;
    }
}

bool glide_plan(struct glide *glide, struct zoom *zoom, uint64_t frames, const struct call *call,
                struct error *error)
{
    const struct style *style = &zoom->last.style;
    *glide = (struct glide){ glide->last_cycle, .fits_iterations = !style->iterations };
    struct fit fits[LAST_KEY + 1];
    if (!fit_views(fits, glide, zoom, call, error))
        return false;
    double stretch = (double)(frames - 1) / GLIDE_STRETCHES;
    plan_iterations(glide->iterations, fits, zoom_goes_out(zoom), pow(ITERATIONS_RATIO, stretch));
    plan_colours(glide->colours, fits, style->curve, pow(PACE_RATIO, stretch));
    for (int key = LAST_KEY; key >= 0; key--) {
        bool is_empty = isnan(fits[key].median) && key < LAST_KEY;
        glide->quantiles[key] = is_empty ? glide->quantiles[key + 1] : fits[key].quantiles;
    }
    return true;
}

/* ---- Frames ---- */

static bool recolour(struct picture *picture, struct colour_key key, struct error *error)
{
    struct style *style = &picture->style;
    style->cycle = style->curve == CURVE_ROOT ? 1 / (key.pace * key.pace)
                                              : curve_inverse(style->curve, 1 / key.pace);
    style->offset += key.shift * style->look.density;
    char offset[32]; /* for a PNG's text chunk */
    snprintf(offset, sizeof offset, "%.17g", style->offset);
    args_remove(&picture->args, "offset");
    return args_add(&picture->args, "offset", offset, error);
}

bool glide_apply(const struct glide *glide, double moment, struct picture *picture,
                 struct error *error)
{
    int later = MAX((int)ceil(moment * GLIDE_STRETCHES), 1);
    double part = later - moment * GLIDE_STRETCHES;
    const double *limits = glide->iterations;
    picture->style.iterations =
        (uint64_t)round(limits[later] * pow(limits[later - 1] / limits[later], part));
    if (look_needs_quantiles(&picture->style))
        picture->style.look.quantiles =
            quantiles_between(&glide->quantiles[later], &glide->quantiles[later - 1], part);

    struct colour_key key = key_between(glide->colours[later], glide->colours[later - 1], part);
    bool is_as_last = key.pace == glide->colours[LAST_KEY].pace && key.shift == 0;
    return is_as_last || recolour(picture, key, error);
}
