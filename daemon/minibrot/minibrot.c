#include "minibrot/minibrot.h"

#include <string.h>

#include "base/json.h"
#include "minibrot/nucleus.h"
#include "render/picture.h"

#define AUTO_PERIOD (UINT64_C(1) << 30)
#define SEARCH_SHARE 0.2 /* of the progress bar */

/* A minibrot reaches twice its size from its centre, in whichever direction it points. */
#define SIZES_A_SPAN 4.5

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

static struct blob *describe(struct nucleus *nucleus, uint64_t period, struct error *error)
{
    char span[48];
    mpfr_mul_d(nucleus->size, nucleus->size, SIZES_A_SPAN, MPFR_RNDN);
    mpfr_snprintf(span, sizeof span, "%.4Rg", nucleus->size);
    struct json json = json_start();
    json_object(&json, NULL);
    put_coordinate(&json, "re", nucleus->c.re, nucleus->digits);
    put_coordinate(&json, "im", nucleus->c.im, nucleus->digits);
    json_string(&json, "span", span);
    json_integer(&json, "period", (int64_t)period);
    json_object_end(&json);
    return json_finish(&json, error);
}

static bool find(const struct call *call, const struct picture *picture, struct error *error)
{
    const struct view *view = &picture->view;
    if (view->is_julia)
        return fail(error, STATUS_INVALID, "a Julia set has no minibrots; leave julia out");
    uint64_t most = picture->style.iterations ? picture->style.iterations
                                              : MIN(AUTO_PERIOD, call->limits->max_iterations);
    struct sighting sighting;
    struct nucleus nucleus;
    task_stage(call->task, SEARCH_SHARE);
    if (!period_find(&sighting, view, most, call->task, error))
        return false;
    task_stage(call->task, 1);
    if (!nucleus_refine(&nucleus, view, &sighting, call->limits, call->task, error))
        return false;
    struct blob *answer = describe(&nucleus, sighting.period, error);
    nucleus_free(&nucleus);
    return sink_put_json(call->sink, answer, error);
}

static bool minibrot_run(const struct call *call, struct error *error)
{
    struct picture picture;
    if (!picture_parse(&picture, call->args, call->limits, error))
        return false;
    bool done = find(call, &picture, error);
    picture_free(&picture);
    return done;
}

const struct operation minibrot_operation = {
    .name = "minibrot",
    .summary = "Find the minibrot of lowest period in a view",
    .params = PARAM_TABLES(view_params, search_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json"),
    .json_schema = "{\"type\":\"object\",\"required\":[\"re\",\"im\",\"span\",\"period\"],"
                   "\"properties\":{\"re\":{\"type\":\"string\"},\"im\":{\"type\":\"string\"},"
                   "\"span\":{\"type\":\"string\"},\"period\":{\"type\":\"integer\"}}}",
    .is_query = true,
    .run = minibrot_run,
};
