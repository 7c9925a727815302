#include "minibrot/minibrot.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "formula/formula.h"
#include "minibrot/search.h"
#include "render/picture.h"

#define AUTO_PERIOD (UINT64_C(1) << 30)
#define SEARCH_SHARE 0.2 /* of the progress bar */

/* A minibrot reaches twice its size from its centre, in whichever direction it points. */
#define SIZES_A_SPAN 4.5

/* With deeper=on, the view's shorter side is at least this many of the answer's spans. */
#define DEEPER_FACTOR 4

/* A stretch that would move no pixel of a screen by more than a few. */
#define LEAST_STRETCH 1.005

struct options {
    bool deeper;
};

static const struct param option_params[] = {
    { "deeper", PARAM_SWITCH, offsetof(struct options, deeper), "off",
      .help = "Pass over minibrots that are large in the view, so that each find zooms in" },
    { 0 },
};

/* picture_parse reads these. */
static const struct param search_params[] = {
    { "iterations", PARAM_COUNT, .fallback = "auto", .min = 1, .automatic = true,
      .help = "The highest period to look for" },
    { "location", PARAM_FILE, .help = "A .kfr, .f3.toml or mandeld PNG that gives the view" },
    { 0 },
};

/* As a string, since a JSON number would lose digits in most readers. */
static void put_coordinate(struct json *json, const char *key, mpfr_srcptr value, long digits)
{
    char *text;
    int length = mpfr_asprintf(&text, "%.*Rf", (int)digits, value);
    json->failed |= length < 0;
    if (length < 0)
        return;
    while (text[length - 1] == '0')
        length--;
    char *end = text + length - (text[length - 1] == '.'), last = *end;
    *end = '\0';
    json_string(json, key, strcmp(text, "-0") == 0 ? "0" : text);
    *end = last; /* MPFR frees it by its length */
    mpfr_free_str(text);
}

/* A stretch comes before the view's rotation, so it holds only with that. An error of 1 / S² in its
 * angle would show. */
static void put_stretch(struct json *json, struct skew skew, const struct view *view)
{
    char text[64];
    int decimals = (int)fmin(2 + 2 * log10(skew.factor), 15);
    double degrees = remainder(skew.degrees - view->rotate_degrees, 180);
    snprintf(text, sizeof text, "%.5g,%.*f", skew.factor, decimals,
             fabs(degrees) < pow(10, -decimals) ? 0 : degrees);
    json_string(json, "stretch", text);
    if (view->rotate_degrees != 0) {
        snprintf(text, sizeof text, "%.15g", view->rotate_degrees);
        json_string(json, "rotate", text);
    }
}

static void put_formula(struct json *json, const struct formula_program *formula)
{
    char text[FORMULA_TEXT_BYTES];
    formula_print(formula, text);
    json_string(json, "formula", text);
}

/* It opens as a location. */
static struct blob *describe(const struct nucleus *nucleus, const struct view *view,
                             struct error *error)
{
    char text[48];
    MPFR_DECL_INIT(span, 53);
    mpfr_set_d(span, nucleus->size_log2 + log2(SIZES_A_SPAN), MPFR_RNDN);
    mpfr_exp2(span, span, MPFR_RNDN);
    mpfr_snprintf(text, sizeof text, "%.4Rg", span);
    struct json json = json_start();
    json_object(&json, NULL);
    put_coordinate(&json, "re", nucleus->c.re, nucleus->digits);
    put_coordinate(&json, "im", nucleus->c.im, nucleus->digits);
    json_string(&json, "span", text);
    if (!formula_is_quadratic(&view->formula))
        put_formula(&json, &view->formula);
    if (nucleus->skew.factor >= LEAST_STRETCH)
        put_stretch(&json, nucleus->skew, view);
    if (view->flip && !formula_is_quadratic(&view->formula))
        json_string(&json, "flip", "on");
    json_integer(&json, "period", (int64_t)nucleus->period);
    json_object_end(&json);
    return json_finish(&json, error);
}

static double log2_of(mpfr_srcptr value)
{
    long exponent;
    double mantissa = mpfr_get_d_2exp(&exponent, value, MPFR_RNDN);
    return (double)exponent + log2(mantissa);
}

static bool fits_limits(const struct nucleus *nucleus, const struct limits *limits,
                        struct error *error)
{
    return (uint64_t)nucleus->digits < limits->max_digits ||
           fail(error, STATUS_LIMIT,
                "the minibrot's centre needs %ld digits; max-digits is %" PRIu64,
                nucleus->digits + 1, limits->max_digits);
}

static bool find(const struct call *call, const struct picture *picture, struct error *error)
{
    const struct view *view = &picture->view;
    struct options options;
    if (!params_parse(option_params, call->args, &options, error))
        return false;
    if (view->is_julia)
        return fail(error, STATUS_INVALID, "a Julia set has no minibrots; leave julia out");
    uint64_t named = picture->style.iterations;
    double side_log2 = fmin(log2_of(view->span_x), log2_of(view->span_y));
    struct search_spec spec = {
        view,
        .highest_period = named ? named : MIN(AUTO_PERIOD, call->limits->max_iterations),
        .is_patient = named,
        .largest_log2 = options.deeper ? side_log2 - log2(DEEPER_FACTOR * SIZES_A_SPAN) : INFINITY,
    };
    struct nucleus nucleus;
    task_stage(call->task, SEARCH_SHARE);
    if (!minibrot_search(&nucleus, &spec, call->task, error))
        return false;
    task_stage(call->task, 1);
    bool done = fits_limits(&nucleus, call->limits, error) &&
                nucleus_refine(&nucleus, call->task, error) &&
                sink_put_json(call->sink, describe(&nucleus, view, error), error);
    nucleus_free(&nucleus);
    return done;
}

static bool minibrot_run(const struct call *call, struct error *error)
{
    struct picture picture;
    if (!picture_parse(&picture, call->args, call->limits, error))
        return false;
    picture.view.projection = PROJECTION_PLANE; /* a strip stands for the view that it surrounds */
    bool done = find(call, &picture, error);
    picture_free(&picture);
    return done;
}

const struct operation minibrot_operation = {
    .name = "minibrot",
    .summary = "Find the minibrot of lowest period in a view",
    .params = PARAM_TABLES(view_params, search_params, option_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json"),
    .json_schema = "{\"type\":\"object\",\"required\":[\"re\",\"im\",\"span\",\"period\"],"
                   "\"properties\":{\"re\":{\"type\":\"string\"},\"im\":{\"type\":\"string\"},"
                   "\"span\":{\"type\":\"string\"},\"formula\":{\"type\":\"string\"},"
                   "\"stretch\":{\"type\":\"string\"},\"rotate\":{\"type\":\"string\"},"
                   "\"flip\":{\"type\":\"string\"},\"period\":{\"type\":\"integer\"}}}",
    .is_query = true,
    .run = minibrot_run,
};
