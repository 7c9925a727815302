#include "render/place.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "encode/encoder.h"
#include "formats/location/palette_file.h"
#include "formats/text.h"
#include "render/auto.h"
#include "render/inherit.h"
#include "render/palette.h"
#include "render/passes.h"
#include "render/report.h"

#define ZOOM_DIGITS 17

enum format { FORMAT_JSON, FORMAT_KFR, FORMAT_F3 };

struct request {
    const struct arg *location, *palette_file;
    enum format format;
};

static const struct param location_params[] = {
    { "location", PARAM_FILE, offsetof(struct request, location),
      .help = "The file: " LOCATION_KINDS "; other parameters override it" },
    { "palette-file", PARAM_FILE, offsetof(struct request, palette_file),
      .help = "For its colours alone: " PALETTE_KINDS },
    { "format", PARAM_CHOICE, offsetof(struct request, format), "json",
      .choices = PARAM_CHOICES("json", "kfr", "f3"),
      .help = "Render's parameters, or a file for Kalles Fraktaler or Fraktaler 3" },
    { 0 },
};

/* picture_parse reads it. With encoding_params, it lets any picture's query be given. */
static const struct param crop_params[] = {
    { "crop", PARAM_TEXT, .help = "As in render; the other programs' files hold the whole view" },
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

/* Takes over the file, whose making may have failed. */
static bool put_file(struct sink *sink, enum format format, struct blob *file,
                     const struct ignored *ignored, struct error *error)
{
    if (!file)
        return false;
    struct result_info info = { formats[format].content_type, formats[format].extension,
                                file->size };
    report_ignored(&info, ignored);
    if (sink->begin(sink, &info, error))
        return sink->write(sink, file, error);
    blob_release(file);
    return false;
}

static void remove_all(struct args *args, const char *const *names)
{
    for (; *names; names++)
        args_remove(args, *names);
}

/* ---- JSON ---- */

/* Counts are numbers. The rest stay strings, of which no JSON parser drops digits. */
static void write_arg(struct json *json, const struct arg *arg)
{
    static const char *const counts[] = { "iterations", "width", "height", "samples" };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (!strcmp(arg->name, counts[i]) && text_notation(arg->text) == DECIMAL_INTEGER) {
            json_integer(json, counts[i], strtoll(arg->text, NULL, 10));
            return;
        }
    json_string(json, arg->name, arg->text);
}

static struct blob *as_json(const struct args *params, struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    for (size_t i = 0; i < params->count; i++)
        if (params->items[i].text && strcmp(params->items[i].name, "format") != 0)
            write_arg(&json, &params->items[i]);
    json_object_end(&json);
    return json_finish(&json, error);
}

/* ---- Other programs' files ---- */

/* The digits as they were given, without the spaces that they may have had. */
static bool add_coordinate(struct args *to, const char *name, const struct picture *picture,
                           mpfr_srcptr value, int digits, struct error *error)
{
    const struct arg *given = args_find(&picture->args, name);
    return given && text_notation(given->text) ? args_add_copy(to, given, error)
                                               : decimals_add(to, name, &value, 1, digits, error);
}

/* `texts` comes to hold what the place points to. */
static bool find_place(struct place *place, struct args *texts, const struct picture *picture,
                       struct error *error)
{
    const struct view *view = &picture->view;
    MPFR_DECL_INIT(zoom, 64);
    mpfr_ui_div(zoom, 4, view->span_y, MPFR_RNDN);
    if (!add_coordinate(texts, "re", picture, view->centre.re, view_digits(view), error) ||
        !add_coordinate(texts, "im", picture, view->centre.im, view_digits(view), error) ||
        !add_coordinate(texts, "zoom", picture, zoom, ZOOM_DIGITS, error))
        return false;
    *place = (struct place){
        .re = texts->items[0].text,
        .im = texts->items[1].text,
        .zoom = texts->items[2].text,
        .iterations = picture->style.iterations,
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
static bool list_rest(struct args *rest, const struct picture *picture, struct error *error)
{
    const struct param *const *tables = location_operation.params;
    for (; *tables; tables++)
        for (const struct param *param = *tables; param->name; param++) {
            const struct arg *given = args_find(&picture->args, param->name);
            const char *text = given ? given->text : param->fallback;
            if (text && strcmp(param->name, "palette") == 0)
                text = palette_colours(text);
            if (text && !args_find(rest, param->name) && !args_add(rest, param->name, text, error))
                return false;
        }
    remove_all(rest,
               PARAM_CHOICES("format", "re", "im", "span", "zoom", "iterations", "rotate", "flip",
                             "anchor", "precision", "default-precision", "shortcuts"));
    if (!picture->view.stretch_is_auto)
        args_remove(rest, "stretch");
    if (view_has_square_pixels(&picture->view))
        args_remove(rest, "bbox");
    /* Some colourings know their cycle without a probe. */
    return !picture->style.cycle || args_set_number(rest, "cycle", picture->style.cycle, error);
}

static void ignore_rest(struct picture *picture, const struct args *rest)
{
    for (size_t i = 0; i < rest->count; i++) {
        const struct arg *given = args_find(&picture->args, rest->items[i].name);
        const struct param *param = params_find(location_operation.params, rest->items[i].name);
        if (given && (!param->fallback || strcasecmp(given->text, param->fallback) != 0))
            ignored_add(&picture->ignored, param->name);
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

static struct blob *as_file(location_writer *write, struct picture *picture, struct error *error)
{
    struct place place;
    struct args texts = { 0 }, rest = { 0 };
    struct blob *file = NULL;
    if (find_place(&place, &texts, picture, error) && list_rest(&rest, picture, error))
        file = write_to_blob(write, &place, &rest, error);
    ignore_rest(picture, &rest);
    args_free(&texts);
    args_free(&rest);
    return file;
}

struct blob *place_file(location_writer *write, const struct picture *picture, const char *query,
                        struct error *error)
{
    struct picture resolved = *picture;
    const struct style *style = &picture->style;
    resolved.args = (struct args){ 0 };
    if (style->most_iterations) /* the file is written before any pixel is known */
        resolved.style.iterations = passes_least_ceiling(style->iterations, style->most_iterations);
    struct blob *file = args_add_query(&resolved.args, query, strlen(query), error)
                            ? as_file(write, &resolved, error)
                            : NULL;
    args_free(&resolved.args);
    return file;
}

/* ---- The operation ---- */

/* A file alone is only translated, so that it opens whatever this server would refuse to draw. */
static bool put_translation(struct sink *sink, const struct blob *file, struct error *error)
{
    struct location read = { 0 };
    bool done = location_read(file, &read, error) &&
                put_file(sink, FORMAT_JSON, as_json(&read.params, error), &read.ignored, error);
    args_free(&read.params);
    return done;
}

/* The other programs need numbers where we have `auto`. Fraktaler 3's files hold no colours. */
static bool resolve(struct picture *picture, enum format format, const struct call *call,
                    struct error *error)
{
    struct style *style = &picture->style;
    uint64_t given = style->iterations, most = call->limits->max_iterations;
    bool is_hard = !style->most_iterations;
    style->iterations = MIN(given, most);
    style->most_iterations = is_hard ? 0 : most;
    double median;
    if (((!given || format == FORMAT_KFR) && !auto_resolve(picture, call->task, &median, error)) ||
        (!is_hard && !auto_hard_limit(picture, &given, call->task, error)))
        return false;
    style->iterations = given;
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
    if (format == FORMAT_JSON)
        file = as_json(&picture.args, error);
    else if (resolve(&picture, format, call, error))
        file = as_file(formats[format].write, &picture, error);
    bool done = put_file(call->sink, format, file, &picture.ignored, error);
    picture_free(&picture);
    return done;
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

static bool writes_for_another_program(const struct args *args)
{
    const struct arg *format = args_find(args, "format");
    return format && format->text && strcasecmp(format->text, "json") != 0;
}

const struct operation location_operation = {
    .name = "location",
    .summary = "Read a saved place, or save one for another program",
    .params = PARAM_TABLES(location_params, view_params, style_params, look_params, crop_params,
                           encoding_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json", "text/plain", "application/toml"),
    .json_schema =
        "{\"description\":\"Parameters of "
        "render\",\"type\":\"object\",\"properties\":{\"iterations\":{\"type\":[\"integer\","
        "\"string\"]},"
        "\"width\":{\"type\":\"integer\"},\"height\":{\"type\":\"integer\"},\"samples\":{\"type\":"
        "\"integer\"}},\"additionalProperties\":{\"type\":\"string\"}}",
    .headers = PARAM_CHOICES(RESULT_IGNORED),
    .is_query = true,
    .restates_args = true,
    .uses_devices = writes_for_another_program,
    .run = run,
};
