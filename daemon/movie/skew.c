/* Stretches are points of the hyperbolic plane: a factor S along θ lies 2 ln S from the origin, in
 * the direction 2θ. Two that are d apart differ, on the screen, by a stretch of e^(d/2). So the
 * least change of shape from one to the other is along the geodesic. */
#include "movie/skew.h"

#include "formula/dynamics.h"
#include "formula/typed.h"
#include "movie/tour.h"
#include "render/unskew.h"

#define LENGTH_A_PART 1.5 /* about two octaves of zoom */
#define MOST_PARTS 1024
#define FIRST_PROBES 8

/* Probes differ by chance, so a frame may stay this far from its own: a stretch of 1.2. */
#define TOLERANCE 0.36

/* A view of this span shows the whole set, whose shape is true as it is. */
#define WHOLE_SPAN 2.0

/* ---- Geometry ---- */

static double radius_of(struct stretch stretch)
{
    return 2 * M_LN2 * stretch.octaves;
}

static double angle_between(struct stretch from, struct stretch to)
{
    return remainder(to.degrees - from.degrees, 180) * (M_PI / 90);
}

/* The law of cosines: sinh²(d/2) = sinh²((a − b)/2) + sinh a · sinh b · sin²(γ/2). */
static double distance_between(struct stretch from, struct stretch to)
{
    double a = radius_of(from), b = radius_of(to), sine = sin(angle_between(from, to) / 2);
    return 2 * asinh(sqrt(pow(sinh((a - b) / 2), 2) + sinh(a) * sinh(b) * sine * sine));
}

/* On the hyperboloid, P(t) = (sinh((1 − t)·d)·A + sinh(t·d)·B) / sinh d. */
static struct stretch between(struct stretch from, struct stretch to, double part)
{
    double distance = distance_between(from, to), angle = angle_between(from, to);
    if (part <= 0 || distance == 0)
        return from;
    if (part >= 1)
        return to;
    double a = sinh((1 - part) * distance) / sinh(distance) * sinh(radius_of(from));
    double b = sinh(part * distance) / sinh(distance) * sinh(radius_of(to));
    double x = a + b * cos(angle), y = b * sin(angle);
    return (struct stretch){ asinh(hypot(x, y)) / (2 * M_LN2),
                             from.degrees + atan2(y, x) * (90 / M_PI) };
}

static struct stretch towards(struct stretch from, struct stretch to, double most)
{
    double distance = distance_between(from, to);
    return distance <= most ? to : between(from, to, most / distance);
}

/* With the plane's angle, and a factor of at least 1. */
static struct stretch stretch_of(const struct keyframe *key)
{
    struct stretch stretch = view_stretch_in_plane(&key->view);
    return (struct stretch){ fabs(stretch.octaves), stretch.degrees + (stretch.octaves < 0) * 90 };
}

static void set_stretch(struct view *view, struct stretch in_plane)
{
    view->stretch = in_plane;
    view->stretch.degrees -= remainder(view->rotate_degrees, 360);
}

/* ---- Probes ---- */

/* No side of a view's stretched square is longer than the whole set. */
static struct stretch limited(struct stretch stretch, mpfr_srcptr span)
{
    double room = log2(WHOLE_SPAN / mpfr_get_d(span, MPFR_RNDN));
    stretch.octaves = fmin(stretch.octaves, fmax(room, 0));
    return stretch;
}

bool skew_fit_key(struct keyframe *key, const struct picture *named, const struct call *call,
                  struct error *error)
{
    struct stretch own;
    struct picture there = *named;
    there.view = key->view;
    there.shared_orbit = NULL;
    if (!unskew_find(&own, &there, call->task, error))
        return false;
    set_stretch(&key->view, limited(own, key->view.span_y));
    return true;
}

struct leg {
    const struct keyframe *from;
    const struct picture *named;
    const struct call *call;
    struct stretch *knots; /* evenly along it, with both ends */
    size_t parts;
};

static bool probe(const struct leg *leg, size_t knot, struct error *error)
{
    struct picture there = *leg->named;
    tour_travel(leg->from, (double)knot / (double)leg->parts, &there);
    bool found = unskew_find(&leg->knots[knot], &there, leg->call->task, error);
    view_free(&there.view);
    return found;
}

/* The skew changes at few depths, so only the parts of a leg whose ends differ are halved. */
static bool probe_leg(const struct leg *leg, struct error *error)
{
    struct stretch *knots = leg->knots;
    if (!probe(leg, 0, error) || !probe(leg, leg->parts, error))
        return false;
    for (size_t half = leg->parts / 2; half > 0; half /= 2)
        for (size_t i = half; i < leg->parts; i += 2 * half) {
            if (half * FIRST_PROBES < leg->parts &&
                distance_between(knots[i - half], knots[i + half]) <= TOLERANCE)
                knots[i] = between(knots[i - half], knots[i + half], 0.5);
            else if (!probe(leg, i, error))
                return false;
        }
    return true;
}

/* ---- Legs ---- */

/* Goes back from the leg's end, after the probes. The factor changes no faster than the span does,
 * so that a zoom goes the same way in every direction, unless the keys leave no choice. */
static void follow_probes(const struct leg *leg, bool is_free)
{
    struct stretch *knots = leg->knots, first = stretch_of(leg->from);
    knots[leg->parts] = stretch_of(leg->from + 1);
    double whole = 2 * tour_leg_length(leg->from);
    if (!is_free)
        whole = fmax(whole, distance_between(first, knots[leg->parts]));
    double step = whole / (double)leg->parts;
    for (size_t i = leg->parts; i-- > 0;) {
        struct picture there;
        tour_travel(leg->from, (double)i / (double)leg->parts, &there);
        struct stretch near = towards(knots[i], knots[i + 1], TOLERANCE);
        knots[i] = towards(knots[i + 1], limited(near, there.view.span_y), step);
        view_free(&there.view);
    }
    for (size_t i = 0; !is_free && i < leg->parts; i++)
        knots[i] = towards(first, knots[i], step * (double)i);
}

bool skew_plan_leg(struct keyframe *from, bool is_free, const struct picture *named,
                   const struct call *call, struct error *error)
{
    bool has_skew =
        formula_has_folds(&from->view.formula) && !formula_needs_typing(from->view.typed);
    struct leg leg = { from, named, call, .parts = 1 };
    while (has_skew && leg.parts < MOST_PARTS &&
           (double)leg.parts * LENGTH_A_PART < tour_leg_length(from))
        leg.parts *= 2;
    if (!(from->stretches = blob_new((leg.parts + 1) * sizeof *leg.knots, "stretches", error)))
        return false;
    leg.knots = from->stretches->data;
    leg.knots[0] = stretch_of(from);
    if ((is_free || leg.parts > 1) && !probe_leg(&leg, error))
        return false;
    follow_probes(&leg, is_free);
    return true;
}

/* ---- Frames ---- */

/* A quadratic B-spline, so that the change of shape has no jerk at a knot. */
static struct stretch along(const struct stretch *knots, size_t parts, double progress)
{
    double at = fmax(progress, 0) * (double)parts;
    size_t i = (size_t)lround(at);
    if (i == 0)
        return between(knots[0], knots[1], at);
    if (i == parts)
        return between(knots[i], knots[i - 1], (double)parts - at);
    double part = at - (double)i + 0.5;
    return between(between(knots[i - 1], knots[i], (1 + part) / 2),
                   between(knots[i], knots[i + 1], part / 2), part);
}

void skew_apply(struct view *view, const struct keyframe *from, double progress)
{
    const struct blob *knots = from->stretches;
    if (knots && progress < 1) {
        set_stretch(view, along(knots->data, knots->size / sizeof(struct stretch) - 1, progress));
        return;
    }
    const struct view *key = &from[knots != NULL].view;
    view->stretch = key->stretch;
    view->stretch.degrees -= view->rotate_degrees - key->rotate_degrees;
}
