#include "movie/interpolation.h"

#include <string.h>

#include "movie/tour.h"
#include "render/resolve.h"

#define MOST_PARTS 16     /* between two keyframes; a straight zoom always has so many */
#define LENGTH_A_PART 2.0 /* of a tour's leg */
#define TOLERANCE 3.0     /* how much faster or slower than its best a view's palette may be */

/* Counts rise for good as a zoom passes a minibrot. So knots that differ this much get another
 * between them, until they are a frame apart. */
#define UNLIKE_MEDIANS 1.4
#define UNLIKE_PACES 4.0
#define LOW_COUNT 64 /* medians far below this are all alike */
#define MOST_ADDED_KNOTS 256

/* The most that they change from one frame to the next. Where the zoom is quick, the pace may
 * change by as much as the span does, up to the second ratio. */
#define PACE_RATIO 1.02
#define QUICK_PACE_RATIO 1.25
#define ITERATIONS_RATIO 1.05

/* A count n is `pace · curve(n) + shift` rounds of the palette beyond the frame's own offset. */
struct colour_map {
    double pace, shift;
    double middle; /* curve(the median count) */
};

struct knot {
    double moment;
    struct keyframe *place; /* if this is the deepest view of one */

    /* What `render` would choose. The median is NaN if there was nothing to fit. */
    double needed, cycle, median;
    double octaves; /* log₂ of its span */
    struct quantiles quantiles;

    double limit, highest_pace;
    struct colour_map colours;
};

static size_t parts_of_leg(const struct path *path, const struct keyframe *from)
{
    if (!path->is_tour)
        return MOST_PARTS;
    double frames = ceil((from[1].moment - from->moment) * path->travel);
    return (size_t)fmax(fmin(fmin(1 + tour_leg_length(from) / LENGTH_A_PART, frames), MOST_PARTS),
                        1);
}

static bool place_knots(struct interpolation *plan, const struct path *path, struct error *error)
{
    struct keyframe *last = &path->keys.each[path->keys.count - 1];
    size_t count = 1 + MOST_ADDED_KNOTS;
    for (struct keyframe *key = path->keys.each; key < last; key++)
        count += parts_of_leg(path, key);
    if (!(plan->memory = blob_new(count * sizeof *plan->knots, "a movie's probes", error)))
        return false;
    plan->knots = plan->memory->data;
    for (struct keyframe *key = path->keys.each; key <= last; key++) {
        size_t parts = key < last ? parts_of_leg(path, key) : 1;
        plan->knots[plan->count++] = (struct knot){ key->moment, key->place == key ? key : NULL };
        for (size_t part = 1; part < parts; part++)
            plan->knots[plan->count++] =
                (struct knot){ key->moment +
                               (key[1].moment - key->moment) * (double)part / (double)parts };
    }
    return true;
}

/* ---- What `render` would choose ---- */

/* No view of a straight zoom gets a higher limit than the deepest. */
static bool fit_view(struct knot *knot, const struct path *path, const struct call *call,
                     struct error *error)
{
    struct picture picture;
    path_picture(path, knot->moment, &picture);
    bool done = picture_resolve(&picture, RESOLVE_COLOURS, call->task, error);
    knot->median = picture.median;
    knot->needed = (double)picture.style.iterations;
    if (!path->is_tour && !knot->place)
        knot->needed = fmin(knot->needed, (double)picture.shared_orbit->limit);
    knot->cycle = picture.style.cycle;
    long exponent;
    knot->octaves = log2(mpfr_get_d_2exp(&exponent, picture.view.span_y, MPFR_RNDN));
    knot->octaves += (double)exponent;
    knot->quantiles = picture.style.look.quantiles;
    if (knot->place)
        knot->place->orbit.limit = picture.style.iterations;
    view_free(&picture.view);
    return done;
}

/* The places come first, so that the other views find their orbits whole. */
static bool fit_views(struct interpolation *plan, const struct path *path, const struct call *call,
                      struct error *error)
{
    for (int places = 1; places >= 0; places--)
        for (struct knot *knot = plan->knots; knot < plan->knots + plan->count; knot++)
            if ((knot->place != NULL) == places && !fit_view(knot, path, call, error))
                return false;
    return true;
}

static struct colour_map best_map(const struct knot *knot, enum curve curve)
{
    double pace = curve == CURVE_ROOT ? pow(knot->cycle, -0.5) : 1 / curve_at(curve, knot->cycle);
    return (struct colour_map){ pace, .middle = curve_at(curve, fmax(knot->median, 0)) };
}

static double frames_to_next(const struct knot *knot, const struct path *path)
{
    return (knot[1].moment - knot->moment) * path->travel;
}

static bool differs_from_next(const struct knot *knot, enum curve curve)
{
    double medians = (knot[1].median + LOW_COUNT) / (knot->median + LOW_COUNT);
    double paces = best_map(knot + 1, curve).pace / best_map(knot, curve).pace;
    return fabs(log(medians)) > log(UNLIKE_MEDIANS) || fabs(log(paces)) > log(UNLIKE_PACES);
}

/* Each sweep halves the gaps that need it, so that the whole movie shares the knots. */
static bool add_knots(struct interpolation *plan, const struct path *path, const struct call *call,
                      struct error *error)
{
    size_t most = plan->count + MOST_ADDED_KNOTS;
    for (size_t before = 0; before < plan->count;) {
        before = plan->count;
        for (size_t i = before - 1; i > 0 && plan->count < most; i--) {
            struct knot *knot = &plan->knots[i];
            if (frames_to_next(knot - 1, path) <= 1 ||
                !differs_from_next(knot - 1, path->named.style.curve))
                continue;
            memmove(knot + 1, knot, (plan->count++ - i) * sizeof *knot);
            *knot = (struct knot){ (knot[-1].moment + knot[1].moment) / 2 };
            if (!fit_view(knot, path, call, error))
                return false;
        }
    }
    return true;
}

/* ---- Knots ---- */

/* What a ratio a frame comes to between a knot and the next. */
static double over_frames(double ratio, const struct knot *knot, const struct path *path)
{
    return pow(ratio, frames_to_next(knot, path));
}

static void plan_limits(struct interpolation *plan, const struct path *path)
{
    struct knot *first = plan->knots, *last = first + plan->count - 1;
    bool goes_in = !path->is_tour && last->place, goes_out = !path->is_tour && first->place;
    for (struct knot *knot = first; knot <= last; knot++)
        knot->limit = knot->needed;
    for (struct knot *knot = first; knot < last; knot++)
        knot[1].limit = fmax(knot[1].limit,
                             knot->limit / over_frames(goes_in ? 1 : ITERATIONS_RATIO, knot, path));
    for (struct knot *knot = last; knot > first; knot--)
        knot[-1].limit =
            fmax(knot[-1].limit,
                 knot->limit / over_frames(goes_out ? 1 : ITERATIONS_RATIO, knot - 1, path));
}

/* Or an orbit that the limit cuts short would be longer, and get new tables, with every frame. */
static void plan_orbits(const struct interpolation *plan, struct path *path)
{
    struct keyframe *from = path->keys.each;
    for (const struct knot *knot = plan->knots; knot + 1 < plan->knots + plan->count; knot++) {
        from += knot->moment >= from[1].moment;
        uint64_t limit = (uint64_t)round(fmax(knot->limit, knot[1].limit));
        for (struct keyframe *key = from; key <= from + 1; key++)
            key->place->orbit.limit = MAX(key->place->orbit.limit, limit);
    }
}

/* The map that lies this part of the way back from `later` to `earlier`. The pace changes
 * geometrically and the middle linearly; the shift takes up the integral of middle · d(pace). */
static struct colour_map map_between(struct colour_map later, struct colour_map earlier,
                                     double part)
{
    double growth = log(earlier.pace / later.pace), rise = earlier.middle - later.middle;
    if (growth == 0)
        return later;
    double gained = later.pace * expm1(growth * part);
    struct colour_map map = { later.pace + gained, .middle = later.middle + rise * part };
    map.shift = later.shift - later.middle * gained - rise * (part * map.pace - gained / growth);
    return map;
}

static double clamp_ratio(double value, double near, double ratio)
{
    return fmin(fmax(value, near / ratio), near * ratio);
}

/* The most that the pace changes between a knot and the next. */
static double pace_ratio(const struct knot *knot, const struct path *path)
{
    double zoom = exp2(fabs(knot[1].octaves - knot->octaves));
    return fmin(fmax(zoom, over_frames(PACE_RATIO, knot, path)),
                over_frames(QUICK_PACE_RATIO, knot, path));
}

/* Noise is worse than a flat view, so the pace does not rise sooner than it can without a jump. */
static void plan_highest_paces(const struct interpolation *plan, const struct path *path)
{
    for (struct knot *knot = plan->knots; knot < plan->knots + plan->count; knot++) {
        double best = best_map(knot, path->named.style.curve).pace;
        knot->highest_pace = isnan(knot->median) ? INFINITY : best * TOLERANCE;
        if (knot > plan->knots)
            knot->highest_pace =
                fmin(knot->highest_pace, knot[-1].highest_pace * pace_ratio(knot - 1, path));
    }
}

static void plan_colours(struct interpolation *plan, struct path *path)
{
    struct style *style = &path->named.style;
    struct knot *last = &plan->knots[plan->count - 1];
    if (plan->last_cycle && !style->cycle)
        last->cycle = plan->last_cycle;
    if (plan->last_quantiles.is_known && plan->fits_quantiles)
        last->quantiles = plan->last_quantiles;
    style->cycle = last->cycle;
    style->look.quantiles = last->quantiles;
    last->colours = best_map(last, style->curve);
    for (struct knot *later = last; later > plan->knots; later--) {
        struct knot *knot = later - 1;
        bool is_empty = isnan(knot->median);
        struct colour_map map = is_empty ? later->colours : best_map(knot, style->curve);
        double fair = fmin(fmax(later->colours.pace, map.pace / TOLERANCE), knot->highest_pace);
        map.pace = clamp_ratio(fair, later->colours.pace, pace_ratio(knot, path));
        map.shift = map_between(later->colours, map, 1).shift;
        knot->colours = map;
        if (is_empty)
            knot->quantiles = later->quantiles;
    }
}

bool interpolation_plan(struct interpolation *plan, struct path *path, const struct call *call,
                        struct error *error)
{
    if (!place_knots(plan, path, error) || !fit_views(plan, path, call, error) ||
        !add_knots(plan, path, call, error))
        return false;
    plan->fits_quantiles = look_needs_quantiles(&path->named.style);
    plan->keeps_colours = path_is_strips(path);
    plan_limits(plan, path);
    plan_orbits(plan, path);
    plan_highest_paces(plan, path);
    plan_colours(plan, path);
    path->named.style.iterations = path->keys.each[path->keys.count - 1].place->orbit.limit;
    return true;
}

void interpolation_free(struct interpolation *plan)
{
    blob_release(plan->memory);
}

/* ---- Frames ---- */

void interpolation_apply(const struct interpolation *plan, double moment, struct picture *picture)
{
    const struct knot *later = plan->knots + 1, *last = &plan->knots[plan->count - 1];
    while (later < last && later->moment < moment)
        later++;
    const struct knot *earlier = later - 1;
    double part = fmin(fmax((later->moment - moment) / (later->moment - earlier->moment), 0), 1);
    struct style *style = &picture->style;
    style->iterations = (uint64_t)round(later->limit * pow(earlier->limit / later->limit, part));
    if (plan->keeps_colours)
        return;
    if (plan->fits_quantiles)
        style->look.quantiles = quantiles_between(&later->quantiles, &earlier->quantiles, part);

    struct colour_map map = map_between(later->colours, earlier->colours, part);
    if (map.pace == last->colours.pace && map.shift == 0)
        return;
    style->cycle = style->curve == CURVE_ROOT ? 1 / (map.pace * map.pace)
                                              : curve_inverse(style->curve, 1 / map.pace);
    style->offset += map.shift * style->look.density;
}
