/* From a view back to its parameters. */
#include "scheduler/task.h"
#include "view/view.h"

#define WORKING_BITS 128
#define WHOLE_SPAN_DIGITS 30 /* give back every bit of a span */

static bool put_numbers(struct args *args, const char *name, const mpfr_srcptr *values, int count,
                        int digits, struct error *error)
{
    args_remove(args, name);
    return decimals_add(args, name, values, count, digits, error);
}

static bool put_bbox(struct args *args, const struct view *view, struct error *error)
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
    bool done = put_numbers(args, "bbox", (mpfr_srcptr[]){ left, bottom, right, top }, 4,
                            view_digits(view), error);
    mpfr_clears(left, bottom, right, top, NULL);
    return done;
}

bool view_put_span(struct args *args, const struct view *view, struct error *error)
{
    args_remove(args, "zoom");
    return args_find(args, "bbox") ? put_bbox(args, view, error)
                                   : put_numbers(args, "span", (mpfr_srcptr[]){ view->span_y }, 1,
                                                 VIEW_SPAN_DIGITS, error);
}

static bool put_point(struct args *args, const char *name, const struct point *point, int digits,
                      struct error *error)
{
    return put_numbers(args, name, (mpfr_srcptr[]){ point->re, point->im }, 2, digits, error);
}

static bool put_centre(struct args *args, const struct point *centre, int digits,
                       struct error *error)
{
    return put_numbers(args, "re", (mpfr_srcptr[]){ centre->re }, 1, digits, error) &&
           put_numbers(args, "im", (mpfr_srcptr[]){ centre->im }, 1, digits, error);
}

/* At the greatest depths, each point takes most of a second. */
bool view_put_points(struct args *args, const struct view *view, struct task *task,
                     struct error *error)
{
    int digits = view_digits(view);
    return put_centre(args, &view->centre, digits, error) && task_check(task, error) &&
           put_point(args, "anchor", &view->anchor, digits, error) && task_check(task, error) &&
           (!view->is_julia || put_point(args, "julia", &view->julia, digits, error));
}

bool view_put_angles(struct args *args, const struct view *view, struct error *error)
{
    char stretch[64];
    snprintf(stretch, sizeof stretch, "%.17g,%.17g",
             fmin(exp2(view->stretch.octaves), VIEW_MAX_STRETCH), view->stretch.degrees);
    bool is_none = view->stretch.octaves == 0;
    return args_set_number(args, "rotate", view->rotate_degrees, error) &&
           ((is_none && !args_find(args, "stretch")) ||
            args_set(args, "stretch", is_none ? "1,0" : stretch, error));
}

bool placement_put(struct args *args, const struct placement *at, struct error *error)
{
    return put_centre(args, &at->centre, at->digits, error) &&
           put_point(args, "anchor", &at->anchor, at->digits, error) &&
           put_numbers(args, "span", (mpfr_srcptr[]){ at->span }, 1, WHOLE_SPAN_DIGITS, error) &&
           args_set_number(args, "width", at->width, error) &&
           args_set_number(args, "height", at->height, error);
}
