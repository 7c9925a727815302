#include "minibrot/answer.h"

#include <string.h>

#include "formula/formula.h"
#include "render/place.h"

/* A stretch that would move no pixel of a screen by more than a few. */
#define LEAST_STRETCH 1.005

/* Other programs need a limit. A minibrot's edge takes as many periods as the whole set's takes
 * steps. */
#define PERIODS_A_LIMIT 2000
#define LEAST_LIMIT 10000

static bool add_coordinate(struct args *args, const char *name, mpfr_srcptr value, long digits,
                           struct error *error)
{
    char *text;
    int length = mpfr_asprintf(&text, "%.*Rf", (int)digits, value);
    if (length < 0)
        return fail_no_memory(error);
    while (text[length - 1] == '0')
        length--;
    char *end = text + length - (text[length - 1] == '.'), last = *end;
    *end = '\0';
    bool added = args_add(args, name, strcmp(text, "-0") == 0 ? "0" : text, error);
    *end = last; /* MPFR frees it by its length */
    mpfr_free_str(text);
    return added;
}

static bool add_span(struct args *args, double span_log2, struct error *error)
{
    MPFR_DECL_INIT(span, 53);
    mpfr_set_d(span, span_log2, MPFR_RNDN);
    mpfr_exp2(span, span, MPFR_RNDN);
    return decimal_add(args, "span", span, 4, error);
}

/* A stretch comes before the view's rotation, so it holds only with that. An error of 1 / S² in its
 * angle would show. */
static bool add_stretch(struct args *args, struct skew skew, const struct view *view,
                        struct error *error)
{
    char text[64];
    int decimals = (int)fmin(2 + 2 * log10(skew.factor), 15);
    double degrees = remainder(skew.degrees - view->rotate_degrees, 180);
    snprintf(text, sizeof text, "%.5g,%.*f", skew.factor, decimals,
             fabs(degrees) < pow(10, -decimals) ? 0 : degrees);
    return args_add(args, "stretch", text, error);
}

static bool add_place(struct args *args, const struct answer *answer, struct error *error)
{
    const struct nucleus *nucleus = answer->nucleus;
    const struct view *view = &answer->asked->view;
    char formula[FORMULA_TEXT_BYTES];
    formula_print(&view->formula, formula);
    return add_coordinate(args, "re", nucleus->c.re, nucleus->digits, error) &&
           add_coordinate(args, "im", nucleus->c.im, nucleus->digits, error) &&
           add_span(args, answer->span_log2, error) &&
           (formula_is_quadratic(&view->formula) || args_add(args, "formula", formula, error)) &&
           (!(nucleus->skew.factor >= LEAST_STRETCH) ||
            add_stretch(args, nucleus->skew, view, error)) &&
           (view->rotate_degrees == 0 ||
            args_set_number(args, "rotate", view->rotate_degrees, error)) &&
           (!view->flip || args_add(args, "flip", "on", error));
}

/* A list of quantiles fits only the place that it was taken at. */
static bool is_kept(const struct param *param, const char *text)
{
    return !is_among(param->name, PARAM_CHOICES("iterations", "precision", "default-precision",
                                                "shortcuts", "samples")) &&
           !(param->fallback && strcmp(text, param->fallback) == 0) &&
           !(strcmp(param->name, "quantiles") == 0 && strchr(text, ','));
}

static bool add_look(struct args *args, const struct args *asked, struct error *error)
{
    for (size_t i = 0; i < asked->count; i++) {
        const struct arg *arg = &asked->items[i];
        const struct param *param = params_find(PARAM_TABLES(style_params, look_params), arg->name);
        if (param && arg->text && is_kept(param, arg->text) && !args_add_copy(args, arg, error))
            return false;
    }
    return true;
}

static bool add_params(struct args *args, const struct answer *answer, struct error *error)
{
    return add_place(args, answer, error) && add_look(args, &answer->asked->args, error);
}

bool answer_put_json(const struct answer *answer, struct sink *sink, struct error *error)
{
    struct args params = { 0 };
    bool done = add_params(&params, answer, error) &&
                args_set_number(&params, "period", (double)answer->nucleus->period, error) &&
                sink_put_json(sink, place_json(&params, error), error);
    args_free(&params);
    return done;
}

bool answer_put_file(const struct answer *answer, const char *format, const struct call *call,
                     struct error *error)
{
    struct args params = { 0 };
    double limit = fmax((double)answer->nucleus->period * PERIODS_A_LIMIT, LEAST_LIMIT);
    bool done =
        add_params(&params, answer, error) &&
        args_set_number(&params, "iterations", limit, error) &&
        args_add(&params, "format", format, error) &&
        operation_run(&location_operation,
                      &(struct call){ &params, call->limits, call->task, call->sink }, error);
    args_free(&params);
    return done;
}
