#include "movie/glide.h"

#include "render/auto.h"

#define TOLERANCE 3.0 /* how much faster or slower than its best a view's palette may be */
#define MOST_CHANGE_A_FRAME 1.02 /* of the pace */

static double apply_curve(enum curve curve, double count)
{
    return curve == CURVE_ROOT ? sqrt(count) : count;
}

static double clamp_ratio(double value, double near, double ratio)
{
    return fmin(fmax(value, near / ratio), near * ratio);
}

/* The key that lies this part of the way back from `later` to `earlier`. The pace changes
 * geometrically and the middle linearly; the shift takes up the integral of middle · d(pace). */
static struct glide_key key_between(struct glide_key later, struct glide_key earlier, double part)
{
    double growth = log(earlier.pace / later.pace), rise = earlier.middle - later.middle;
    if (growth == 0)
        return later;
    double gained = later.pace * expm1(growth * part);
    struct glide_key key = { later.pace + gained, .middle = later.middle + rise * part };
    key.shift = later.shift - later.middle * gained - rise * (part * key.pace - gained / growth);
    return key;
}

/* What `render` would choose at this moment. A view with nothing to fit leaves the key alone. */
static bool fit_key(struct glide_key *key, const struct zoom *zoom, double moment,
                    const struct limits *limits, struct task *task, struct error *error)
{
    struct picture picture;
    if (!zoom_picture(zoom, moment, &picture, error))
        return false;
    picture.style.cycle = 0;
    double median;
    bool done = auto_resolve(&picture, limits, task, &median, error);
    if (done && !isnan(median)) {
        key->pace = apply_curve(picture.style.curve, 1 / picture.style.cycle);
        key->middle = apply_curve(picture.style.curve, median);
    }
    picture_free(&picture);
    return done;
}

bool glide_plan(struct glide *glide, const struct zoom *zoom, double median, uint64_t frames,
                const struct limits *limits, struct task *task, struct error *error)
{
    const struct style *style = &zoom->last.style;
    double most_change = pow(MOST_CHANGE_A_FRAME, (double)(frames - 1) / GLIDE_STRETCHES);
    glide->keys[GLIDE_STRETCHES] = (struct glide_key){
        .pace = apply_curve(style->curve, 1 / style->cycle),
        .middle = isnan(median) ? 0 : apply_curve(style->curve, median),
    };
    for (int i = GLIDE_STRETCHES - 1; i >= 0; i--) {
        struct glide_key later = glide->keys[i + 1], *key = &glide->keys[i];
        *key = later;
        if (!fit_key(key, zoom, (double)i / GLIDE_STRETCHES, limits, task, error))
            return false;
        double fair = clamp_ratio(later.pace, key->pace, TOLERANCE);
        key->pace = clamp_ratio(fair, later.pace, most_change);
        key->shift = key_between(later, *key, 1).shift;
    }
    return true;
}

bool glide_apply(const struct glide *glide, double moment, struct picture *picture,
                 struct error *error)
{
    const struct glide_key *last = &glide->keys[GLIDE_STRETCHES];
    if (last->pace == 0)
        return true;
    int later = MAX((int)ceil(moment * GLIDE_STRETCHES), 1);
    struct glide_key key =
        key_between(glide->keys[later], glide->keys[later - 1], later - moment * GLIDE_STRETCHES);
    if (key.pace == last->pace && key.shift == 0)
        return true;

    struct style *style = &picture->style;
    style->cycle = 1 / (style->curve == CURVE_ROOT ? key.pace * key.pace : key.pace);
    style->offset += key.shift;
    char offset[32]; /* for a PNG's text chunk */
    snprintf(offset, sizeof offset, "%.17g", style->offset);
    args_remove(&picture->args, "offset");
    return args_add(&picture->args, "offset", offset, error);
}
