#include "render/place.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "encode/encoder.h"
#include "formats/text.h"
#include "formula/typed.h"
#include "render/palette.h"
#include "render/passes.h"
#include "render/report.h"
#include "render/resolve.h"

#define ZOOM_DIGITS 17

enum format { FORMAT_JSON, FORMAT_KFR, FORMAT_F3 };

struct request {
    const struct arg *location;
    enum format format;
};

static const struct param location_params[] = {
    { "location", PARAM_FILE, offsetof(struct request, location),
      .help = "The file: " LOCATION_KINDS "; other parameters override it" },
    { "format", PARAM_CHOICE, offsetof(struct request, format), "json",
      .choices = PARAM_CHOICES("json", "kfr", "f3"),
      .help = "Render's parameters, or a file for Kalles Fraktaler or Fraktaler 3" },
    { 0 },
};

static const struct {
    const char *content_type, *extension;
    location_writer *write;
} formats[] = {
    [FORMAT_JSON] = { "application/json", "json" },
    [FORMAT_KFR] = { "text/plain", "kfr", location_write_kfr },
    [FORMAT_F3] = { "application/toml", "f3.toml", location_write_f3 },
};

/* ---- JSON ---- */

/* Counts are numbers. The rest stay strings, of which no JSON parser drops digits. */
struct blob *place_json(const struct args *params, struct error *error)
{
    const char *const *counts = PARAM_CHOICES("iterations", "width", "height", "samples", "period");
    struct json json = json_start();
    json_object(&json, NULL);
    for (const struct arg *arg = params->items; arg < params->items + params->count; arg++) {
        if (!arg->text || strcmp(arg->name, "format") == 0)
            continue;
        if (is_among(arg->name, counts) && text_notation(arg->text) == DECIMAL_INTEGER)
            json_integer(&json, arg->name, strtoll(arg->text, NULL, 10));
        else
            json_string(&json, arg->name, arg->text);
    }
    json_object_end(&json);
    return json_finish(&json, error);
}

/* ---- Other programs' files ---- */

/* The digits as they were given, unless they had spaces among them. */
static bool add_coordinate(struct args *to, const char *name, const struct args *described,
                           mpfr_srcptr value, int digits, struct error *error)
{
    const struct arg *given = args_find(described, name);
    return given && text_notation(given->text) ? args_add_copy(to, given, error)
                                               : decimal_add(to, name, value, digits, error);
}

/* `texts` comes to hold what the place points to. */
static bool find_place(struct place *place, struct args *texts, const struct view *view,
                       const struct args *described, struct error *error)
{
    MPFR_DECL_INIT(zoom, 64);
    mpfr_ui_div(zoom, 4, view->span_y, MPFR_RNDN);
    if (!add_coordinate(texts, "re", described, view->centre.re, view_digits(view), error) ||
        !add_coordinate(texts, "im", described, view->centre.im, view_digits(view), error) ||
        !add_coordinate(texts, "zoom", described, zoom, ZOOM_DIGITS, error))
        return false;
    *place = (struct place){
        .re = texts->items[0].text,
        .im = texts->items[1].text,
        .zoom = texts->items[2].text,
        .rotate = view->rotate_degrees,
        .flip = view->flip,
        .is_exponential = view->projection == PROJECTION_EXPONENTIAL,
        .stretch_octaves = view->stretch.octaves,
        .stretch_angle = view->stretch.degrees,
        .formula = view->formula,
    };
    return true;
}

/* Every parameter that decides how the picture looks and is not part of its place. */
static bool list_rest(struct args *rest, const struct picture *picture,
                      const struct args *described, struct error *error)
{
    /* Kalles Fraktaler can say how many quantiles there are, but not their values. */
    bool done = args_add(rest, "quantiles", picture->style.look.quantiles_text, error) &&
                args_add(rest, "palette", palette_colours(picture->style.palette), error) &&
                args_add_all(rest, described, error);
    args_remove_all(rest, PARAM_CHOICES("re", "im", "span", "zoom", "iterations", "rotate", "flip",
                                        "stretch", "anchor", "precision", "shortcuts"));
    if (view_has_square_pixels(&picture->view))
        args_remove(rest, "bbox");
    return done;
}

/* Names those that the request changed from their defaults, and that the file has no room for. */
static void ignore_rest(struct ignored *ignored, const struct args *given, const struct args *rest)
{
    for (const struct param *const *table = location_operation.params; *table; table++)
        for (const struct param *param = *table; param->name; param++) {
            const struct arg *arg = args_find(given, param->name);
            if (arg && (*table == encoding_params || args_find(rest, param->name)) &&
                (!param->fallback || strcasecmp(arg->text, param->fallback) != 0))
                ignored_add(ignored, param->name);
        }
}

static struct blob *write_to_blob(location_writer *write, const struct place *place,
                                  struct args *rest, struct error *error)
{
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    bool written = file && (write(file, place, rest), !ferror(file));
    written &= file && fclose(file) == 0 && text;
    struct blob *blob = written || fail_no_memory(error) ? blob_copy(text, size, error) : NULL;
    free(text);
    return blob;
}

/* It adds to `ignored`. The file of a picture whose limit is not hard is written before any pixel
 * is known, so it gets the limit that every pass may reach. */
static struct blob *as_file(location_writer *write, const struct picture *picture,
                            const struct args *described, struct ignored *ignored,
                            struct error *error)
{
    const struct style *style = &picture->style;
    struct place place;
    struct args texts = { 0 }, rest = { 0 };
    struct blob *file = NULL;
    if (find_place(&place, &texts, &picture->view, described, error) &&
        list_rest(&rest, picture, described, error)) {
        place.iterations = style->most_iterations
                               ? passes_least_ceiling(style->iterations, style->most_iterations)
                               : style->iterations;
        file = write_to_blob(write, &place, &rest, error);
    }
    ignore_rest(ignored, &picture->args, &rest);
    args_free(&texts);
    args_free(&rest);
    return file;
}

struct blob *place_file(location_writer *write, const struct picture *picture,
                        const struct args *described, struct error *error)
{
    return as_file(write, picture, described, &(struct ignored){ 0 }, error);
}

/* ---- The operations ---- */

/* A file alone is only translated, so that it opens whatever this server would refuse to draw. */
static bool put_translation(struct sink *sink, const struct blob *file, struct error *error)
{
    struct location read = { 0 };
    struct result_info info = { "application/json", "json" };
    bool done = location_read(file, &read, error);
    report_ignored(&info, &read.ignored);
    done = done && sink_begin_with(sink, &info, place_json(&read.params, error), 0, error);
    args_free(&read.params);
    return done;
}

/* The other programs need numbers where we have `auto`, and a hard limit. Fraktaler 3's files hold
 * no colours. */
static bool resolve_for(enum format format, struct picture *picture, const struct call *call,
                        struct error *error)
{
    if (formula_needs_typing(picture->view.typed))
        return fail(error, STATUS_INVALID,
                    "%s has only powers and folds, from z = 0 to a bailout, and cannot draw this "
                    "formula; format=json and pictures keep it",
                    format == FORMAT_KFR ? "Kalles Fraktaler" : "Fraktaler 3");
    struct style *style = &picture->style;
    uint64_t given = style->iterations, most = call->limits->max_iterations;
    bool is_hard = !style->most_iterations;
    style->iterations = MIN(given, most);
    style->most_iterations = is_hard ? 0 : most;
    if (!picture_resolve(picture, format == FORMAT_KFR ? RESOLVE_COLOURS : RESOLVE_LIMIT,
                         call->task, error) ||
        (!is_hard && !picture_hard_limit(picture, &given, call->task, error)))
        return false;
    style->iterations = given;
    style->most_iterations = 0;
    return true;
}

static bool put_picture(const struct call *call, enum format format, struct error *error)
{
    struct limits limits = *call->limits; /* a file may ask for more than this server would draw */
    limits.max_pixels = limits.max_iterations = UINT64_MAX;
    struct picture picture;
    if (!params_parse(encoding_params, call->args, &(struct encoding){ 0 }, error) ||
        !picture_parse(&picture, call->args, &limits, error))
        return false;
    struct blob *file = NULL;
    struct args described = { 0 };
    if (format == FORMAT_JSON)
        file = place_json(&picture.args, error);
    else if (resolve_for(format, &picture, call, error) &&
             picture_describe(&described, &picture, call->task, error))
        file = as_file(formats[format].write, &picture, &described, &picture.ignored, error);
    struct result_info info = { formats[format].content_type, formats[format].extension };
    report_ignored(&info, &picture.ignored);
    args_free(&described);
    picture_free(&picture);
    return sink_begin_with(call->sink, &info, file, 0, error);
}

static bool run(const struct call *call, struct error *error)
{
    struct request request = { 0 };
    if (!params_parse(location_params, call->args, &request, error))
        return false;
    const struct blob *file = request.location ? request.location->file : NULL;
    if (request.location ? !file : !call->args->count)
        return fail(error, STATUS_INVALID,
                    "location must be a file: " LOCATION_KINDS "; or give render's parameters");
    if (file && call->args->from_a_form &&
        !text_check_line_ends((struct text){ file->data, (char *)file->data + file->size }, error))
        return false;

    size_t own_args = (file != NULL) + (args_find(call->args, "format") != NULL);
    return file && request.format == FORMAT_JSON && call->args->count == own_args
               ? put_translation(call->sink, file, error)
               : put_picture(call, request.format, error);
}

static const char params_schema[] =
    "{\"description\":\"Parameters of render\",\"type\":\"object\",\"properties\":{"
    "\"iterations\":{\"type\":[\"integer\",\"string\"]},\"width\":{\"type\":\"integer\"},"
    "\"height\":{\"type\":\"integer\"},\"samples\":{\"type\":\"integer\"}},"
    "\"additionalProperties\":{\"type\":\"string\"}}";

const struct operation location_operation = {
    .name = "location",
    .summary = "Read a saved place, or save one for another program",
    .params = PARAM_TABLES(location_params, view_params, style_params, look_params, picture_params,
                           encoding_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json", "text/plain", "application/toml"),
    .json_schema = params_schema,
    .headers = PARAM_CHOICES(RESULT_IGNORED),
    .is_query = true,
    .restates_args = true,
    .query_devices = DEVICES_UNLESS_JSON,
    .run = run,
};

static bool resolve_run(const struct call *call, struct error *error)
{
    struct limits limits = *call->limits;
    limits.max_pixels = UINT64_MAX; /* none is drawn */
    struct picture picture;
    if (!picture_parse(&picture, call->args, &limits, error))
        return false;
    struct args described = { 0 };
    struct result_info info = { "application/json", "json" };
    bool done = picture_resolve(&picture, RESOLVE_PRECISION, call->task, error) &&
                picture_describe(&described, &picture, call->task, error);
    report_headers(&info, &picture);
    done = done && sink_begin_with(call->sink, &info, place_json(&described, error), 0, error);
    args_free(&described);
    picture_free(&picture);
    return done;
}

const struct operation resolve_operation = {
    .name = "resolve",
    .summary = "Say what render would choose for each auto, without drawing the picture",
    .params = PARAM_TABLES(view_params, style_params, look_params, picture_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json"),
    .json_schema = params_schema,
    .headers = report_header_names,
    .is_query = true,
    .query_devices = DEVICES_ALWAYS,
    .run = resolve_run,
};
