/* From a view back to its parameters. */
#include "formula/formula.h"
#include "formula/typed.h"
#include "scheduler/task.h"
#include "view/view.h"

#define WORKING_BITS 128

/* For text that is made from numbers that have been checked, and may have a few more digits. */
static const struct limits unlimited = { .max_digits = UINT32_MAX };

/* The logarithm blurs the factor's last digits, so the short form has fewer than a double. */
void stretch_print(char text[STRETCH_TEXT_BYTES], struct stretch stretch)
{
    struct stretch read;
    double factor = fmin(exp2(stretch.octaves), VIEW_MAX_STRETCH);
    double degrees = stretch.octaves != 0 ? stretch.degrees : 0;
    snprintf(text, STRETCH_TEXT_BYTES, "%.13g,%.15g", factor, degrees);
    if (!stretch_parse(&read, text, &unlimited, &(struct error){ 0 }) ||
        read.octaves != stretch.octaves || read.degrees != degrees)
        snprintf(text, STRETCH_TEXT_BYTES, "%.17g,%.17g", factor, degrees);
}

static bool add_bbox(struct args *args, const struct view *view, struct error *error)
{
    MPFR_DECL_INIT(half_width, WORKING_BITS);
    MPFR_DECL_INIT(half_height, WORKING_BITS);
    mpfr_div_2ui(half_width, view->span_x, 1, MPFR_RNDN);
    mpfr_div_2ui(half_height, view->span_y, 1, MPFR_RNDN);

    mpfr_t left, bottom, right, top;
    mpfr_inits2(mpfr_get_prec(view->centre.re), left, bottom, right, top, NULL);
    mpfr_sub(left, view->centre.re, half_width, MPFR_RNDN);
    mpfr_sub(bottom, view->centre.im, half_height, MPFR_RNDN);
    mpfr_add(right, view->centre.re, half_width, MPFR_RNDN);
    mpfr_add(top, view->centre.im, half_height, MPFR_RNDN);
    bool done = decimals_add(args, "bbox", (mpfr_srcptr[]){ left, bottom, right, top }, 4,
                             view_digits(view), error);
    mpfr_clears(left, bottom, right, top, NULL);
    return done;
}

/* At the greatest depths, each point takes most of a second. */
static bool add_points(struct args *args, const struct view *view, struct task *task,
                       struct error *error)
{
    int digits = view_digits(view);
    return centre_add(args, &view->centre, digits, error) && task_check(task, error) &&
           point_add(args, "anchor", &view->anchor, digits, error) && task_check(task, error) &&
           (!view->is_julia || point_add(args, "julia", &view->julia, digits, error));
}

bool view_describe(struct args *args, const struct view *view, const struct args *given,
                   struct task *task, struct error *error)
{
    struct view_wording wording = { 0 };
    if (!view_wording_parse(&wording, given, error) ||
        (view->computed.points && !add_points(args, view, task, error)) ||
        (view->computed.span &&
         !(wording.bbox ? add_bbox(args, view, error)
                        : decimal_add(args, "span", view->span_y, VIEW_SPAN_DIGITS, error))))
        return false;
    if (wording.bbox)
        wording.re = wording.im = NULL;
    if (wording.bbox || wording.zoom)
        wording.span = NULL;
    if (view->computed.span)
        wording.zoom = NULL;

    char stretch[STRETCH_TEXT_BYTES], formula[FORMULA_TEXT_BYTES];
    if (view->computed.stretch) {
        stretch_print(stretch, view->stretch);
        wording.stretch = stretch;
    }
    wording.formula = formula_spelling(&view->formula, view->typed, formula);
    wording.rotate = view->rotate_degrees;
    return params_describe(args, view_params, &wording, given, error);
}

bool view_reread(struct view *view, const struct view *from, const struct args *given,
                 struct task *task, struct error *error)
{
    struct args args = { 0 };
    bool done = view_describe(&args, from, given, task, error) &&
                view_parse(view, &args, &unlimited, error);
    if (done) { /* parameters that are not the view's have a say in these */
        blob_release(view->typed);
        view->typed = blob_retain(from->typed);
        view->formula = from->formula;
    }
    view->computed = from->computed;
    view->stretch_is_auto = from->stretch_is_auto;
    args_free(&args);
    return done;
}

bool centre_add(struct args *args, const struct point *centre, int digits, struct error *error)
{
    return decimal_add(args, "re", centre->re, digits, error) &&
           decimal_add(args, "im", centre->im, digits, error);
}

bool point_add(struct args *args, const char *name, const struct point *point, int digits,
               struct error *error)
{
    return decimals_add(args, name, (mpfr_srcptr[]){ point->re, point->im }, 2, digits, error);
}
