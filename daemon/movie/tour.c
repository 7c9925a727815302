/* Between two keys the camera takes the way that looks shortest (van Wijk and Nuij, "Smooth and
 * efficient zooming and panning", 2003). With x along the line between the centres, and a height h
 * in proportion to the span, it is a geodesic of the hyperbolic half-plane:
 *
 *     x = R·tanh s,   h = R / cosh s,   for an arc length s from s₀ to s₁.
 *
 * The goal is then sinh(s₁ − s) / cosh s₁ heights from the middle of the frame. That only ever
 * shrinks, and is below 1 from the top of the arc onwards. */
#include "movie/tour.h"

#define WORKING_BITS 128
#define HEIGHT_IN_SIDES 0.4 /* under a half, so that one height from the middle is in view */

/* Beyond this s, the arc is a straight zoom to well within a double: e^(−2s) < 2^−100. */
#define STRAIGHT 40

/* The centre lags behind the arc by at most 1 / (e·this), in order to be at rest at a key. */
#define CATCHING_UP 4

/* ---- Places ---- */

static bool same_point(const struct point *a, const struct point *b)
{
    return mpfr_equal_p(a->re, b->re) && mpfr_equal_p(a->im, b->im);
}

/* A point is rounded to each key's own precision, so it is compared at the lower one. */
static bool same_when_rounded(const struct point *a, const struct point *b)
{
    bool a_is_finer = mpfr_get_prec(a->re) > mpfr_get_prec(b->re);
    const struct point *fine = a_is_finer ? a : b, *coarse = a_is_finer ? b : a;
    struct point rounded;
    mpfr_inits2(mpfr_get_prec(coarse->re), rounded.re, rounded.im, NULL);
    point_set(&rounded, fine);
    bool is_same = same_point(&rounded, coarse);
    mpfr_clears(rounded.re, rounded.im, NULL);
    return is_same;
}

static bool same_constant(const struct view *a, const struct view *b)
{
    return same_when_rounded(&a->julia, &b->julia);
}

const struct keyframe *tour_key_off_centre(const struct keyframes *keys)
{
    const struct view *deepest = &keyframes_deepest(keys)->view;
    for (const struct keyframe *key = keys->each; key < keys->each + keys->count; key++)
        if (!same_when_rounded(&key->view.centre, &deepest->centre) ||
            !same_constant(&key->view, deepest))
            return key;
    return NULL;
}

static bool shows_centre_of(const struct view *view, const struct view *other)
{
    MPFR_DECL_INIT(sides, WORKING_BITS);
    view_distance_to(sides, view, &other->centre);
    return mpfr_cmp_ui(sides, 1) <= 0 && same_constant(view, other);
}

bool tour_find_places(struct keyframes *keys, struct task *task, struct error *error)
{
    for (struct keyframe *key = keys->each; key < keys->each + keys->count; key++) {
        key->place = key;
        for (struct keyframe *other = keys->each; other < keys->each + keys->count; other++) {
            if (!task_host_turn(task, error))
                return false;
            int order = mpfr_cmp(other->view.span_y, key->place->view.span_y);
            if ((order < 0 || (order == 0 && other < key->place)) &&
                shows_centre_of(&key->view, &other->view))
                key->place = other;
        }
    }
    return true;
}

/* ---- Arcs ---- */

struct arc {
    double start, end; /* s₀ and s₁ */
};

/* For ends that are d apart, at heights 1 and h:
 * sinh s₀ = (1 − h² − d²) / 2d and sinh s₁ = (1 − h² + d²) / 2dh. */
static struct arc arc_from(const struct keyframe *from)
{
    MPFR_DECL_INIT(distance, WORKING_BITS);
    MPFR_DECL_INIT(height, WORKING_BITS);
    MPFR_DECL_INIT(drop, WORKING_BITS);
    MPFR_DECL_INIT(start, WORKING_BITS);
    MPFR_DECL_INIT(end, WORKING_BITS);
    view_distance_to(distance, &from->view, &from[1].view.centre);
    mpfr_div_d(distance, distance, HEIGHT_IN_SIDES, MPFR_RNDN);
    mpfr_div(height, from[1].view.span_y, from->view.span_y, MPFR_RNDN);
    if (mpfr_zero_p(distance)) {
        mpfr_log(height, height, MPFR_RNDN);
        double rise = mpfr_get_d(height, MPFR_RNDN);
        return rise > 0 ? (struct arc){ -STRAIGHT - rise, -STRAIGHT }
                        : (struct arc){ STRAIGHT, STRAIGHT - rise };
    }
    mpfr_sqr(drop, height, MPFR_RNDN);
    mpfr_ui_sub(drop, 1, drop, MPFR_RNDN);
    mpfr_div(drop, drop, distance, MPFR_RNDN);
    mpfr_sub(start, drop, distance, MPFR_RNDN);
    mpfr_add(end, drop, distance, MPFR_RNDN);
    mpfr_div(end, end, height, MPFR_RNDN);
    mpfr_div_2ui(start, start, 1, MPFR_RNDN);
    mpfr_div_2ui(end, end, 1, MPFR_RNDN);
    mpfr_asinh(start, start, MPFR_RNDN);
    mpfr_asinh(end, end, MPFR_RNDN);
    return (struct arc){ mpfr_get_d(start, MPFR_RNDN), mpfr_get_d(end, MPFR_RNDN) };
}

double tour_leg_length(const struct keyframe *from)
{
    struct arc arc = arc_from(from);
    return arc.end - arc.start;
}

/* product · f(above) / f(below). At depth, neither of those fits in a double. */
static void scale_by_ratio(mpfr_ptr product, int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t),
                           double above, double below)
{
    MPFR_DECL_INIT(value, WORKING_BITS);
    mpfr_set_d(value, above, MPFR_RNDN);
    f(value, value, MPFR_RNDN);
    mpfr_mul(product, product, value, MPFR_RNDN);
    mpfr_set_d(value, below, MPFR_RNDN);
    f(value, value, MPFR_RNDN);
    mpfr_div(product, product, value, MPFR_RNDN);
}

/* ---- Speed ---- */

/* The things that change, each at its own speed. */
enum channel { ZOOM, ROTATE, OFFSET, JULIA_RE, JULIA_IM };

static double difference(mpfr_srcptr to, mpfr_srcptr from)
{
    MPFR_DECL_INIT(change, WORKING_BITS);
    mpfr_sub(change, to, from, MPFR_RNDN);
    return mpfr_get_d(change, MPFR_RNDN);
}

/* The channel's rate at one end of a leg, were the leg taken at an even pace. */
static double even_rate(const struct keyframe *from, enum channel channel, bool at_end)
{
    const struct keyframe *to = from + 1;
    double time = to->moment - from->moment;
    switch (channel) {
    case ZOOM: {
        struct arc arc = arc_from(from);
        return tanh(at_end ? arc.end : arc.start) * (arc.end - arc.start) / time;
    }
    case ROTATE:
        return (to->view.rotate_degrees - from->view.rotate_degrees) / time;
    case OFFSET:
        return (to->offset - from->offset) / time;
    case JULIA_RE:
        return difference(to->view.julia.re, from->view.julia.re) / time;
    default:
        return difference(to->view.julia.im, from->view.julia.im) / time;
    }
}

/* A key is passed at the harmonic mean of its legs' rates, or at rest if they are opposed. This is
 * that speed over the leg's own: under 2, so no leg overshoots (Fritsch and Butland, 1984). */
static double pace_at_key(double own, double other)
{
    double ratio = own / other;
    return ratio > 0 ? 2 / (1 + ratio) : 0;
}

double tour_eased(double time, double ramp)
{
    if (time >= ramp)
        return time - ramp / 2;
    double x = time / ramp;
    return ramp * x * x * x * (1 - x / 2);
}

/* One end of a leg. */
struct leg_end {
    double pace;
    double ramp; /* the part of the leg's time between that pace and the steady one */
};

/* The steady pace is the one with which the leg ends on time. */
static double steady_progress(struct leg_end start, struct leg_end end, double time)
{
    double steady =
        (2 - start.ramp * start.pace - end.ramp * end.pace) / (2 - start.ramp - end.ramp);
    if (time >= 1)
        return 1;
    struct leg_end near = time <= 0.5 ? start : end;
    double from_key = fmin(time, 1 - time);
    double gone = near.pace * from_key + (steady - near.pace) * tour_eased(from_key, near.ramp);
    return time <= 0.5 ? gone : 1 - gone;
}

/* How far along its leg the channel is, from 0 to 1. A smooth leg is a cubic with those paces at
 * its ends. Two steady ones share the time of the change between them. */
static double progress_of(const struct keyframes *keys, struct pace pace,
                          const struct keyframe *from, enum channel channel, double time)
{
    double ramp = pace.ease / (from[1].moment - from->moment);
    struct leg_end start = { 0, fmin(ramp, 0.5) }, end = start;
    if (from > keys->each)
        start = (struct leg_end){ pace_at_key(even_rate(from, channel, false),
                                              even_rate(from - 1, channel, true)),
                                  fmin(ramp / 2, 0.5) };
    if (from + 2 < keys->each + keys->count)
        end = (struct leg_end){ pace_at_key(even_rate(from, channel, true),
                                            even_rate(from + 1, channel, false)),
                                fmin(ramp / 2, 0.5) };
    if (pace.kind == PACE_STEADY)
        return steady_progress(start, end, time);
    return time * time * (3 - 2 * time) +
           time * (1 - time) * (start.pace * (1 - time) - end.pace * time);
}

/* ---- Views ---- */

/* from + (to − from)·part, which is exactly `from` at 0. */
static void move_towards(mpfr_ptr result, mpfr_srcptr from, mpfr_srcptr to, mpfr_srcptr part)
{
    MPFR_DECL_INIT(step, WORKING_BITS);
    mpfr_sub(step, to, from, MPFR_RNDN);
    mpfr_fma(result, step, part, from, MPFR_RNDN);
}

/* Measured from the nearer key, the only one from which a deep view is a small step. */
void tour_travel(const struct keyframe *from, double progress, struct picture *picture)
{
    struct view *view = &picture->view;
    struct arc arc = arc_from(from);
    double length = arc.end - arc.start, gone = progress * length, left = length - gone;
    bool is_arriving = progress >= 1 || (progress > 0 && arc.start + gone > 0);
    const struct keyframe *near = from + is_arriving, *far = from + !is_arriving;
    double near_s = is_arriving ? arc.end : arc.start, far_s = is_arriving ? arc.start : arc.end;

    MPFR_DECL_INIT(span, WORKING_BITS);
    mpfr_set(span, near->view.span_y, MPFR_RNDN);
    scale_by_ratio(span, mpfr_cosh, near_s, is_arriving ? arc.end - left : arc.start + gone);
    decimal_round_span(span);
    view_init(view, &near->place->view, span);

    /* (tanh s − tanh s₀) / (tanh s₁ − tanh s₀), or the same from the other end */
    double lag = gone * exp(-CATCHING_UP * gone) * (1 - progress) * (1 - progress) -
                 left * exp(-CATCHING_UP * left) * progress * progress;
    MPFR_DECL_INIT(part, WORKING_BITS);
    mpfr_set_ui(part, length > 0, MPFR_RNDN);
    if (length > 0) {
        scale_by_ratio(part, mpfr_sinh, is_arriving ? left + lag : gone - lag, length);
        scale_by_ratio(part, mpfr_cosh, far_s, arc.start + gone - lag);
    }
    move_towards(view->centre.re, near->view.centre.re, far->view.centre.re, part);
    move_towards(view->centre.im, near->view.centre.im, far->view.centre.im, part);
    picture->shared_orbit = &near->place->orbit;
}

static void move_constant(mpfr_ptr result, mpfr_srcptr from, mpfr_srcptr to, double progress)
{
    MPFR_DECL_INIT(part, WORKING_BITS);
    mpfr_set_d(part, fmin(progress, 1 - progress), MPFR_RNDN);
    move_towards(result, progress < 0.5 ? from : to, progress < 0.5 ? to : from, part);
}

static double between(double from, double to, double progress)
{
    return progress < 1 ? from + (to - from) * progress : to;
}

struct leg_point tour_locate(const struct keyframes *keys, struct pace pace, double moment,
                             struct picture *picture)
{
    const struct keyframe *from = keys->each;
    while (from[1].moment < moment)
        from++;
    const struct keyframe *to = from + 1;
    double time = (moment - from->moment) / (to->moment - from->moment);

    struct view *view = &picture->view;
    double progress = progress_of(keys, pace, from, ZOOM, time);
    tour_travel(from, progress, picture);
    view_turn_to(view, between(from->view.rotate_degrees, to->view.rotate_degrees,
                               progress_of(keys, pace, from, ROTATE, time)));
    picture->style.offset =
        between(from->offset, to->offset, progress_of(keys, pace, from, OFFSET, time));
    if (time > 0 && time < 1 && !same_constant(&from->view, &to->view)) {
        const struct point *was = &from->view.julia, *will = &to->view.julia;
        move_constant(view->julia.re, was->re, will->re,
                      progress_of(keys, pace, from, JULIA_RE, time));
        move_constant(view->julia.im, was->im, will->im,
                      progress_of(keys, pace, from, JULIA_IM, time));
        point_set(&view->anchor, &view->centre);
        picture->shared_orbit = NULL;
    }
    return (struct leg_point){ from, progress };
}
