#include "view/view.h"

#include <inttypes.h>
#include <string.h>

#include "formula/dynamics.h"
#include "formula/formula.h"
#include "formula/typed.h"

#define SPAN_BITS 64
#define SPARE_BITS 84   /* below the span: 20 to reach a pixel, and 64 more */
#define GUARD_BITS 42   /* of those, which text need not hold */
#define ANCHOR_REACH 64 /* spans; from further off, a double no longer resolves a pixel well */
#define BITS_A_DIGIT 3.33
#define LONG_NUMBERS_BYTES (4 * KIB)

#define FIELD(name) offsetof(struct view_wording, name)

const struct param view_params[] = {
    { "re", PARAM_TEXT, FIELD(re), "-0.75", .help = "Real part of the centre, of any length" },
    { "im", PARAM_TEXT, FIELD(im), "0", .help = "Imaginary part of the centre" },
    { "span", PARAM_TEXT, FIELD(span), "2.5",
      .help = "Height of the image in the plane, such as 4e-1000" },
    { "zoom", PARAM_TEXT, FIELD(zoom), .help = "Instead of span: span = 4 / zoom" },
    { "bbox", PARAM_TEXT, FIELD(bbox),
      .help = "Instead of centre and span: left,bottom,right,top" },
    { "width", PARAM_COUNT, FIELD(width), "1920", .min = 1, .help = "Pixels, up to 1048576" },
    { "height", PARAM_COUNT, FIELD(height), "1080", .min = 1, .help = "Pixels, up to 1048576" },
    { "rotate", PARAM_REAL, FIELD(rotate), "0", .min = -INFINITY,
      .help = "Degrees by which each pixel's offset from the centre turns anticlockwise" },
    { "flip", PARAM_SWITCH, FIELD(flip), "off", .help = "Mirror top to bottom, before rotating" },
    { "stretch", PARAM_TEXT, FIELD(stretch), "1,0",
      .help = "S,ANGLE: offsets grow S times along ANGLE and shrink across it; auto undoes skew" },
    { "projection", PARAM_CHOICE, FIELD(projection), "plane",
      .choices = PARAM_CHOICES("plane", "exponential"),
      .help = "exponential unrolls one octave of zoom: once round across, and inwards going down" },
    { "anchor", PARAM_TEXT, FIELD(anchor),
      .help = "re,im of the reference orbit at depth; views that share it share the orbit" },
    { "julia", PARAM_TEXT, FIELD(julia), .help = "re,im: draw the Julia set of this c" },
    { "formula", PARAM_TEXT, FIELD(formula), "mandelbrot", .help = FORMULA_HELP },
    { "start", PARAM_TEXT, FIELD(start), .help = START_HELP },
    { "converge", PARAM_TEXT, FIELD(converge), .help = CONVERGE_HELP },
    { 0 },
};

#define POINTS_OF(view)                                                                           \
    (view)->centre.re, (view)->centre.im, (view)->anchor.re, (view)->anchor.im, (view)->julia.re, \
        (view)->julia.im

/* Whole limbs, in so many steps an octave, so that nearby depths share an orbit. A Julia set of
 * degree d needs d times as many, because its detail near 0 is the d-th root of detail near c. */
static mpfr_prec_t bits_for(const struct view *view, mpfr_srcptr span, uint64_t steps)
{
    uint64_t bits = MAX(-mpfr_get_exp(span), 0) + lround(fabs(view->stretch.octaves)) + SPARE_BITS;
    uint64_t step = 64;
    while (step * 2 * steps <= bits)
        step *= 2;
    return (mpfr_prec_t)(divide_up(bits, step) * step) *
           (view->is_julia ? formula_max_degree(&view->formula) : 1);
}

static mpfr_prec_t precision_for(const struct view *view, mpfr_srcptr span)
{
    return bits_for(view, span, 8);
}

long view_span_exponent(const struct view *view)
{
    return MIN(mpfr_get_exp(view->span_x), mpfr_get_exp(view->span_y));
}

/* Finer, since an orbit's time grows as the square of its bits. */
long view_orbit_bits(const struct view *view)
{
    return bits_for(view, mpfr_less_p(view->span_x, view->span_y) ? view->span_x : view->span_y,
                    32);
}

static void set_precision(struct view *view, mpfr_prec_t bits)
{
    mpfr_ptr numbers[] = { POINTS_OF(view) };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        mpfr_set_prec(numbers[i], bits);
        mpfr_set_zero(numbers[i], 1);
    }
}

static bool check_wording(const struct view_wording *wording, const struct args *args,
                          struct error *error)
{
    static const char *const rivals[][2] = {
        { "span", "zoom" }, { "span", "bbox" }, { "zoom", "bbox" },
        { "re", "bbox" },   { "im", "bbox" },
    };
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (args_find(args, rivals[i][0]) && args_find(args, rivals[i][1]))
            return fail(error, STATUS_INVALID, "%s and %s cannot go together; give one of them",
                        rivals[i][0], rivals[i][1]);
    uint64_t side = MAX(wording->width, wording->height);
    return side <= VIEW_MAX_SIDE ||
           fail(error, STATUS_LIMIT, "%s is %" PRIu64 "; a side is at most %d pixels",
                side == wording->width ? "width" : "height", side, VIEW_MAX_SIDE);
}

static bool parse_number(mpfr_ptr value, const char *name, const char *text,
                         const struct limits *limits, struct error *error)
{
    return decimals_parse(&value, 1, text, name, "a decimal number, such as 0.25 or 4e-100", limits,
                          error);
}

bool point_parse(struct point *point, const char *name, const char *text,
                 const struct limits *limits, struct error *error)
{
    return decimals_parse((mpfr_ptr[]){ point->re, point->im }, 2, text, name, "two numbers: re,im",
                          limits, error);
}

bool span_parse(mpfr_ptr span, const char *name, const char *text, const struct limits *limits,
                struct error *error)
{
    return parse_number(span, name, text, limits, error) &&
           (mpfr_sgn(span) > 0 ||
            fail(error, STATUS_INVALID, "%s must be greater than 0, not '%.64s'", name, text));
}

bool stretch_parse(struct stretch *stretch, const char *text, const struct limits *limits,
                   struct error *error)
{
    MPFR_DECL_INIT(factor, SPAN_BITS);
    MPFR_DECL_INIT(angle, SPAN_BITS);
    if (!decimals_parse((mpfr_ptr[]){ factor, angle }, 2, text, "stretch",
                        "auto, or two numbers: S,ANGLE", limits, error))
        return false;
    double times = mpfr_get_d(factor, MPFR_RNDN), degrees = mpfr_get_d(angle, MPFR_RNDN);
    if (!(times >= 1 / VIEW_MAX_STRETCH && times <= VIEW_MAX_STRETCH && isfinite(degrees)))
        return fail(error, STATUS_INVALID,
                    "stretch needs a factor from %g to %g and a finite angle, not '%.64s'",
                    1 / VIEW_MAX_STRETCH, VIEW_MAX_STRETCH, text);
    *stretch = (struct stretch){ log2(times), degrees };
    return true;
}

static bool parse_centre_and_span(struct view *view, const struct view_wording *wording,
                                  const struct limits *limits, struct error *error)
{
    if (!span_parse(view->span_y, wording->zoom ? "zoom" : "span",
                    wording->zoom ? wording->zoom : wording->span, limits, error))
        return false;
    if (wording->zoom)
        mpfr_ui_div(view->span_y, 4, view->span_y, MPFR_RNDN);
    mpfr_mul_d(view->span_x, view->span_y, (double)view->width / view->height, MPFR_RNDN);
    set_precision(view, precision_for(view, view->span_y));
    return parse_number(view->centre.re, "re", wording->re, limits, error) &&
           parse_number(view->centre.im, "im", wording->im, limits, error);
}

static void set_midpoint(mpfr_ptr middle, mpfr_srcptr low, mpfr_srcptr high)
{
    mpfr_add(middle, low, high, MPFR_RNDN);
    mpfr_div_2ui(middle, middle, 1, MPFR_RNDN);
}

static bool parse_bbox(struct view *view, const char *text, const struct limits *limits,
                       struct error *error)
{
    mpfr_t left, bottom, right, top;
    double digits = (double)MIN(strlen(text), limits->max_digits);
    mpfr_inits2((mpfr_prec_t)(digits * BITS_A_DIGIT) + 256, left, bottom, right, top, NULL);
    bool parsed = decimals_parse((mpfr_ptr[]){ left, bottom, right, top }, 4, text, "bbox",
                                 "four numbers: left,bottom,right,top", limits, error) &&
                  ((mpfr_less_p(left, right) && mpfr_less_p(bottom, top)) ||
                   fail(error, STATUS_INVALID,
                        "bbox is left,bottom,right,top, and needs left < right and bottom < top"));
    if (parsed) {
        mpfr_sub(view->span_x, right, left, MPFR_RNDN);
        mpfr_sub(view->span_y, top, bottom, MPFR_RNDN);
        set_precision(view,
                      MAX(precision_for(view, view->span_x), precision_for(view, view->span_y)));
        set_midpoint(view->centre.re, left, right);
        set_midpoint(view->centre.im, bottom, top);
    }
    mpfr_clears(left, bottom, right, top, NULL);
    return parsed;
}

static bool check_reach(const struct view *view, const struct view_wording *wording,
                        struct error *error)
{
    const struct {
        const char *name;
        mpfr_srcptr value;
    } parts[] = {
        { "re", view->centre.re },
        { "im", view->centre.im },
        { "julia", view->julia.re },
        { "julia", view->julia.im },
        { wording->zoom ? "4 / zoom" : "span", view->span_y },
        { "the span across", view->span_x },
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (fabs(mpfr_get_d(parts[i].value, MPFR_RNDN)) > VIEW_FARTHEST)
            return fail(error, STATUS_INVALID, "%s must be within %g of 0; the set lies within 2",
                        wording->bbox && *parts[i].name != 'j' ? "bbox" : parts[i].name,
                        VIEW_FARTHEST);
    return true;
}

static double spans_between(mpfr_srcptr anchor, mpfr_srcptr centre, mpfr_srcptr span)
{
    MPFR_DECL_INIT(spans, SPAN_BITS);
    mpfr_sub(spans, anchor, centre, MPFR_RNDN);
    mpfr_div(spans, spans, span, MPFR_RNDN);
    return mpfr_get_d(spans, MPFR_RNDA);
}

/* As it is seen in the picture. A bbox's pixels may be narrower than they are high, and then it is
 * their width that an offset has to resolve. */
static bool anchor_is_near(const struct view *view)
{
    MPFR_DECL_INIT(span, SPAN_BITS);
    mpfr_mul_d(span, view->span_x, (double)view->height / view->width, MPFR_RNDN);
    mpfr_mul_2ui(span, span, 1, MPFR_RNDN); /* so that rounding decides nothing for square ones */
    mpfr_min(span, span, view->span_y, MPFR_RNDN);
    double x = spans_between(view->anchor.re, view->centre.re, span);
    double y = spans_between(view->anchor.im, view->centre.im, span);
    struct stretch stretch = view_stretch_in_plane(view);
    if (stretch.octaves != 0)
        stretch_apply((struct stretch){ -stretch.octaves, stretch.degrees }, &x, &y);
    return fabs(x) <= ANCHOR_REACH && fabs(y) <= ANCHOR_REACH;
}

static bool parse_placement(struct view *view, const struct view_wording *wording,
                            const struct limits *limits, struct error *error)
{
    if (!(wording->bbox ? parse_bbox(view, wording->bbox, limits, error)
                        : parse_centre_and_span(view, wording, limits, error)))
        return false;
    point_set(&view->anchor, &view->centre);
    return !wording->anchor || point_parse(&view->anchor, "anchor", wording->anchor, limits, error);
}

static bool count_numbers(struct view *view, struct error *error)
{
    size_t bytes = 3 * point_bytes(mpfr_get_prec(view->centre.re));
    return bytes < LONG_NUMBERS_BYTES ||
           (view->counted = blob_count(bytes, "the view's coordinates", error));
}

bool view_wording_parse(struct view_wording *wording, const struct args *args, struct error *error)
{
    if (!params_parse(view_params, args, wording, error))
        return false;
    const struct named_formula *named = formula_find_typed(wording->formula);
    if (named && !wording->julia) {
        wording->re = args_find(args, "re") ? wording->re : named->re;
        wording->im = args_find(args, "im") ? wording->im : named->im;
        wording->span = args_find(args, "span") ? wording->span : named->span;
    }
    return true;
}

bool view_parse(struct view *view, const struct args *args, const struct limits *limits,
                struct error *error)
{
    struct view_wording wording = { 0 };
    if (!view_wording_parse(&wording, args, error) || !check_wording(&wording, args, error))
        return false;
    *view = (struct view){ .is_julia = wording.julia,
                           .width = wording.width,
                           .height = wording.height,
                           .rotate_degrees = wording.rotate,
                           .flip = wording.flip,
                           .projection = wording.projection,
                           .stretch_is_auto = strcasecmp(wording.stretch, "auto") == 0 };
    if (!(view->stretch_is_auto || stretch_parse(&view->stretch, wording.stretch, limits, error)) ||
        !formula_choose(&view->formula, &view->typed, args, error))
        return false;
    mpfr_inits2(SPAN_BITS, POINTS_OF(view), view->span_x, view->span_y, NULL);
    bool parsed =
        parse_placement(view, &wording, limits, error) && count_numbers(view, error) &&
        (!wording.julia || point_parse(&view->julia, "julia", wording.julia, limits, error)) &&
        check_reach(view, &wording, error);
    if (!parsed)
        view_free(view);
    else if (!anchor_is_near(view))
        point_set(&view->anchor, &view->centre);
    return parsed;
}

void view_init(struct view *view, const struct view *like, mpfr_srcptr span_y)
{
    *view = *like;
    view->counted = NULL;
    blob_retain(view->typed);
    mpfr_inits2(mpfr_get_prec(like->centre.re), POINTS_OF(view), NULL);
    mpfr_inits2(SPAN_BITS, view->span_x, view->span_y, NULL);
    point_set(&view->centre, &like->centre);
    point_set(&view->anchor, &like->anchor);
    point_set(&view->julia, &like->julia);
    mpfr_set(view->span_y, span_y, MPFR_RNDN);
    mpfr_div(view->span_x, like->span_x, like->span_y, MPFR_RNDN);
    mpfr_mul(view->span_x, view->span_x, view->span_y, MPFR_RNDN);
}

void view_free(struct view *view)
{
    mpfr_clears(POINTS_OF(view), view->span_x, view->span_y, NULL);
    blob_release(view->counted);
    blob_release(view->typed);
}

void view_distance_to(mpfr_ptr sides, const struct view *view, const struct point *point)
{
    MPFR_DECL_INIT(distance, SPAN_BITS);
    MPFR_DECL_INIT(rise, SPAN_BITS);
    mpfr_sub(distance, point->re, view->centre.re, MPFR_RNDN);
    mpfr_sub(rise, point->im, view->centre.im, MPFR_RNDN);
    mpfr_hypot(distance, distance, rise, MPFR_RNDN);
    struct stretch stretch = view_stretch_in_plane(view);
    if (stretch.octaves != 0 && !mpfr_zero_p(distance)) {
        double x = spans_between(point->re, view->centre.re, distance);
        double y = spans_between(point->im, view->centre.im, distance);
        stretch_apply((struct stretch){ -stretch.octaves, stretch.degrees }, &x, &y);
        mpfr_mul_d(distance, distance, hypot(x, y), MPFR_RNDN);
    }
    mpfr_div(sides, distance, view->width < view->height ? view->span_x : view->span_y, MPFR_RNDN);
}

bool view_has_square_pixels(const struct view *view)
{
    MPFR_DECL_INIT(aspect, 64);
    mpfr_div(aspect, view->span_x, view->span_y, MPFR_RNDN);
    return fabs(mpfr_get_d(aspect, MPFR_RNDN) * view->height - view->width) < 0.5;
}

int view_digits(const struct view *view)
{
    return (int)((double)(mpfr_get_prec(view->centre.re) - GUARD_BITS) / BITS_A_DIGIT);
}
