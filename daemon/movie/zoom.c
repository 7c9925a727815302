/* Each view is written out as parameters and parsed again, so that a frame is what `render` makes
 * of the same words. */
#include "movie/zoom.h"

#include "render/unskew.h"
#include "view/decimal.h"

#define WORKING_BITS 128
#define SPAN_DIGITS 17

/* A bbox has its centre rounded to suit its own size, which serves only so much deeper. */
#define BBOX_SPARE_BITS 50

/* The ends have been checked, and what lies between them may take a few more digits. */
static const struct limits unlimited = { .max_digits = UINT32_MAX };

static bool add_bbox(struct args *args, const struct view *last, mpfr_srcptr span,
                     struct error *error)
{
    MPFR_DECL_INIT(half_width, WORKING_BITS);
    MPFR_DECL_INIT(half_height, WORKING_BITS);
    mpfr_div_2ui(half_height, span, 1, MPFR_RNDN);
    mpfr_div(half_width, last->span_x, last->span_y, MPFR_RNDN);
    mpfr_mul(half_width, half_width, half_height, MPFR_RNDN);

    mpfr_t left, bottom, right, top;
    mpfr_inits2(mpfr_get_prec(last->centre.re), left, bottom, right, top, NULL);
    mpfr_sub(left, last->centre.re, half_width, MPFR_RNDN);
    mpfr_sub(bottom, last->centre.im, half_height, MPFR_RNDN);
    mpfr_add(right, last->centre.re, half_width, MPFR_RNDN);
    mpfr_add(top, last->centre.im, half_height, MPFR_RNDN);
    bool added = decimals_add(args, "bbox", (mpfr_srcptr[]){ left, bottom, right, top }, 4,
                              view_digits(last), error);
    mpfr_clears(left, bottom, right, top, NULL);
    return added;
}

/* The last view at another span, or as it is if that is NULL. `args` starts empty, and needs
 * args_free even after a failure. */
static bool parse_at(const struct picture *last, mpfr_srcptr span, struct args *args,
                     struct view *view, struct error *error)
{
    for (size_t i = 0; i < last->args.count; i++)
        if (!args_add_copy(args, &last->args.items[i], error))
            return false;
    if (span) {
        args_remove(args, "span");
        args_remove(args, "zoom");
        args_remove(args, "bbox");
        if (!(args_find(&last->args, "bbox")
                  ? add_bbox(args, &last->view, span, error)
                  : decimals_add(args, "span", &span, 1, SPAN_DIGITS, error)))
            return false;
    }
    return view_parse(view, args, &unlimited, error);
}

static bool parse_first(struct zoom *zoom, const char *text, const struct limits *limits,
                        struct error *error)
{
    MPFR_DECL_INIT(span, WORKING_BITS);
    if (!decimals_parse((mpfr_ptr[]){ span }, 1, text, "from-span",
                        "a decimal number, such as 4 or 1e-100", limits, error))
        return false;
    if (mpfr_sgn(span) <= 0)
        return fail(error, STATUS_INVALID, "from-span must be greater than 0, not '%.64s'", text);
    if (args_find(&zoom->last.args, "bbox") &&
        mpfr_get_exp(span) < mpfr_get_exp(zoom->last.view.span_y) - BBOX_SPARE_BITS)
        return fail(error, STATUS_INVALID,
                    "from-span is too much smaller than bbox; give re, im and span instead");
    struct args args = { 0 };
    bool parsed = parse_at(&zoom->last, span, &args, &zoom->first, error);
    if (!parsed)
        error_prefix(error, "from-span: ");
    args_free(&args);
    return parsed;
}

bool zoom_parse(struct zoom *zoom, const struct args *args, const char *from_span,
                const struct limits *limits, struct error *error)
{
    *zoom = (struct zoom){ 0 };
    if (!picture_parse(&zoom->last, args, limits, error))
        return false;
    if (!args_find(args, "precision")) /* a location's suits only its own depth */
        zoom->last.style.precision = PRECISION_AUTO;
    if (parse_first(zoom, from_span, limits, error))
        return true;
    picture_free(&zoom->last);
    return false;
}

bool zoom_unskew(struct zoom *zoom, const struct call *call, struct error *error)
{
    if (!unskew_resolve(&zoom->last, call->limits, call->task, error))
        return false;
    zoom->first.stretch = zoom->last.view.stretch;
    return true;
}

void zoom_free(struct zoom *zoom)
{
    references_release(&zoom->references);
    view_free(&zoom->first);
    picture_free(&zoom->last);
}

bool zoom_goes_out(const struct zoom *zoom)
{
    return mpfr_less_p(zoom->first.span_y, zoom->last.view.span_y);
}

static const struct view *deeper_end(const struct zoom *zoom)
{
    return zoom_goes_out(zoom) ? &zoom->first : &zoom->last.view;
}

bool zoom_trace_orbit(struct zoom *zoom, struct task *task, struct error *error)
{
    struct picture deepest = { .view = *deeper_end(zoom), .style = zoom->last.style };
    struct iteration iteration = picture_scene(&deepest, PRODUCT_RGBX).iteration;
    if (iteration.variant.method != METHOD_PERTURBATION)
        return true;
    struct references references;
    if (!references_prepare(&references, task, &deepest.view, &iteration, error))
        return false;
    zoom->references = references;
    zoom->last.references = &zoom->references;
    return true;
}

static void copy_point(struct point *to, const struct point *from)
{
    mpfr_set_prec(to->re, mpfr_get_prec(from->re));
    mpfr_set_prec(to->im, mpfr_get_prec(from->im));
    mpfr_set(to->re, from->re, MPFR_RNDN);
    mpfr_set(to->im, from->im, MPFR_RNDN);
}

/* The orbit starts from all the digits of the deeper end. */
static void share_points(const struct zoom *zoom, struct view *view)
{
    const struct view *deeper = deeper_end(zoom);
    copy_point(&view->centre, &deeper->centre);
    copy_point(&view->anchor, &deeper->anchor);
    copy_point(&view->julia, &deeper->julia);
}

bool zoom_picture(const struct zoom *zoom, double moment, struct picture *picture,
                  struct error *error)
{
    const struct picture *last = &zoom->last;
    MPFR_DECL_INIT(span, WORKING_BITS);
    MPFR_DECL_INIT(power, WORKING_BITS);
    mpfr_set_d(power, moment, MPFR_RNDN);
    mpfr_div(span, last->view.span_y, zoom->first.span_y, MPFR_RNDN);
    mpfr_pow(span, span, power, MPFR_RNDN);
    mpfr_mul(span, span, zoom->first.span_y, MPFR_RNDN);

    *picture = (struct picture){ .style = last->style,
                                 .crop = last->crop,
                                 .references = last->references };
    if (!parse_at(last, moment < 1 ? span : NULL, &picture->args, &picture->view, error)) {
        args_free(&picture->args);
        return false;
    }
    share_points(zoom, &picture->view);
    picture->colour_tables = blob_retain(last->colour_tables);
    return true;
}
