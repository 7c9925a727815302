#include "minibrot/minibrot.h"

#include <inttypes.h>

#include "formula/typed.h"
#include "minibrot/answer.h"
#include "minibrot/search.h"

#define AUTO_PERIOD (UINT64_C(1) << 30)
#define SEARCH_SHARE 0.2 /* of the progress bar */

/* With deeper=on, the shorter side of what is searched is at least this many minibrots' spans. */
#define DEEPER_FACTOR 4

enum { FORMAT_JSON };
static const char *const formats[] = { "json", "kfr", "f3", NULL };

struct options {
    bool deeper;
    double depth;
    int format;
};

static const struct param option_params[] = {
    { "deeper", PARAM_SWITCH, offsetof(struct options, deeper), "off",
      .help = "Pass over minibrots that are large in the view, so that each find zooms in" },
    { "depth", PARAM_REAL, offsetof(struct options, depth), "1", 0, 1,
      .help = "How far to zoom towards it; the view shows twofold at 0.5, and fourfold at 0.75" },
    { "format", PARAM_CHOICE, offsetof(struct options, format), "json", .choices = formats,
      .help = "Render's parameters, or a file for Kalles Fraktaler or Fraktaler 3" },
    { 0 },
};

/* picture_parse reads these. */
static const struct param search_params[] = {
    { "iterations", PARAM_COUNT, .fallback = "auto", .min = 1, .automatic = true,
      .takes_start = true, .help = "The highest period to look for" },
    { "crop", PARAM_TEXT, .help = "x,y,w,h: search only these pixels" },
    { 0 },
};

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

/* The search resolves a share of its distance from the anchor, so a part has one of its own. */
static void narrow_to(struct view *view, struct region crop)
{
    if (crop.width == view->width && crop.height == view->height)
        return;
    struct camera camera = view_camera(view, view->width, view->height, true);
    double u = crop.left + crop.width / 2.0 - view->width / 2.0;
    double v = view->height / 2.0 - crop.top - crop.height / 2.0;
    point_move_by(&view->centre,
                  floatexp_of(u * camera.right_x + v * camera.up_x,
                              u * camera.right_y + v * camera.up_y, camera.exponent),
                  1);
    point_set(&view->anchor, &view->centre);
    mpfr_mul_d(view->span_x, view->span_x, (double)crop.width / view->width, MPFR_RNDN);
    mpfr_mul_d(view->span_y, view->span_y, (double)crop.height / view->height, MPFR_RNDN);
    view->width = crop.width;
    view->height = crop.height;
}

static bool find(const struct call *call, struct picture *picture, struct error *error)
{
    struct view *view = &picture->view;
    struct options options;
    if (!params_parse(option_params, call->args, &options, error))
        return false;
    if (view->is_julia)
        return fail(error, STATUS_INVALID, "a Julia set has no minibrots; leave julia out");
    double whole_log2 = log2_of(view->span_y);
    narrow_to(view, picture->crop);
    uint64_t named = picture->style.most_iterations ? 0 : picture->style.iterations;
    double side_log2 = fmin(log2_of(view->span_x), log2_of(view->span_y));
    struct search_spec spec = {
        view,
        .highest_period = named ? named : MIN(AUTO_PERIOD, call->limits->max_iterations),
        .is_patient = named,
        .largest_log2 = options.deeper ? side_log2 - log2(DEEPER_FACTOR) : INFINITY,
    };
    struct nucleus nucleus;
    task_stage(call->task, SEARCH_SHARE);
    if (!minibrot_search(&nucleus, &spec, call->task, error))
        return false;
    task_stage(call->task, 1);
    struct answer answer = { &nucleus, picture,
                             (1 - options.depth) * whole_log2 + options.depth * nucleus.span_log2 };
    bool done = fits_limits(&nucleus, call->limits, error) &&
                nucleus_refine(&nucleus, call->task, error) &&
                (options.format == FORMAT_JSON
                     ? answer_put_json(&answer, call->sink, error)
                     : answer_put_file(&answer, formats[options.format], call, error));
    nucleus_free(&nucleus);
    return done;
}

static bool minibrot_run(const struct call *call, struct error *error)
{
    struct picture picture;
    if (!picture_parse(&picture, call->args, call->limits, error))
        return false;
    picture.view.projection = PROJECTION_PLANE; /* a strip stands for the view that it surrounds */
    bool is_typed = formula_needs_typing(picture.view.typed);
    blob_release(picture.view.typed); /* a trap has no bearing on the search */
    picture.view.typed = NULL;
    bool done = (!is_typed ||
                 fail(error, STATUS_INVALID,
                      "minibrot knows only powers and folds, from z = 0 to a bailout, and not this "
                      "formula")) &&
                find(call, &picture, error);
    picture_free(&picture);
    return done;
}

const struct operation minibrot_operation = {
    .name = "minibrot",
    .summary = "Find the minibrot of lowest period in a view",
    .params = PARAM_TABLES(view_params, search_params, option_params, picture_params, style_params,
                           look_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json", "text/plain", "application/toml"),
    .json_schema = "{\"type\":\"object\",\"required\":[\"re\",\"im\",\"span\",\"period\"],"
                   "\"properties\":{\"re\":{\"type\":\"string\"},\"im\":{\"type\":\"string\"},"
                   "\"span\":{\"type\":\"string\"},\"formula\":{\"type\":\"string\"},"
                   "\"stretch\":{\"type\":\"string\"},\"rotate\":{\"type\":\"string\"},"
                   "\"flip\":{\"type\":\"string\"},\"period\":{\"type\":\"integer\"}},"
                   "\"additionalProperties\":{\"type\":\"string\"}}",
    .headers = PARAM_CHOICES(RESULT_IGNORED),
    .is_query = true,
    .query_devices = DEVICES_UNLESS_JSON,
    .run = minibrot_run,
};
