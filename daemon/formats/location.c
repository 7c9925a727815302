#include "formats/location.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "formats/jpeg_comments.h"
#include "formats/location_programs.h"
#include "formats/matrix_text.h"
#include "formats/png_chunks.h"

#define MAX_TEXT_BYTES (16 * MIB)
#define ROUNDING 1e-5 /* a mere rotation, done in floats, leaves a stretch of up to this */
#define KINDS "a .kfr, a .f3.toml or a PNG from mandeld"

/* ---- What the programs share ---- */

bool location_keep(struct args *kept, const struct param *table, const char *key, const char *value,
                   struct error *error)
{
    return !params_find(PARAM_TABLES(table), key) || args_find(kept, key) ||
           args_add(kept, key, value, error);
}

bool location_check_kept(const struct args *kept, struct error *error)
{
    return kept->count || fail(error, STATUS_INVALID, "the file holds no place; expected " KINDS);
}

bool location_is_not(const char *value, double wanted)
{
    return !text_notation(value) || fabs(strtod(value, NULL) - wanted) > ROUNDING;
}

bool location_refuse(const char *key, const char *value, const char *meaning, struct error *error)
{
    return fail(error, STATUS_INVALID,
                "%.40s is %.80s, which asks for %s; only plain views of z^2 + c can be drawn", key,
                value, meaning);
}

bool location_add_real(struct args *args, const char *name, double value, struct error *error)
{
    char text[MATRIX_TEXT_NUMBER_MAX + 1];
    value += 0; /* not -0 */
    matrix_text_number(text, TEXT_CSV, TEXT_F64, &value);
    return args_add(args, name, text, error);
}

static bool add_decimal(struct args *args, const char *name, const char *text, struct error *error)
{
    if (!text_notation(text))
        return fail(error, STATUS_INVALID, "%s must be a decimal number, not '%.40s'", name, text);
    return args_add(args, name, text, error);
}

bool location_add_place(struct args *args, const struct place *place, struct error *error)
{
    return add_decimal(args, "re", place->re, error) && add_decimal(args, "im", place->im, error) &&
           add_decimal(args, "zoom", place->zoom, error) &&
           (!place->iterations ||
            location_add_real(args, "iterations", (double)place->iterations, error)) &&
           location_add_real(args, "rotate", place->rotate, error) &&
           args_add(args, "flip", place->flip ? "on" : "off", error);
}

/* ---- Telling the kinds apart ---- */

/* The first thing that is no comment is `Key:` in a .kfr, and `key =` or `[table]` in TOML. */
static bool is_toml(struct text text)
{
    while (text_skip(&text, " \t\r\n"), text_take(&text, "#"))
        text_take_line(&text);
    for (struct text line = text_take_line(&text); !text_is_empty(line); line.at++)
        if (*line.at == ':' || *line.at == '=' || *line.at == '[')
            return *line.at != ':';
    return false;
}

static bool read_text(const struct blob *file, struct args *into, struct error *error)
{
    struct text text;
    if (file->size > MAX_TEXT_BYTES)
        return fail(error, STATUS_INVALID, "the file is over %d MiB; expected " KINDS,
                    (int)(MAX_TEXT_BYTES / MIB));
    if (!text_of_file(&text, file, error)) {
        error_prefix(error, "expected " KINDS ", but ");
        return false;
    }
    return (is_toml(text) ? location_from_f3 : location_from_kfr)(text, into, error);
}

/* Takes over the text, whose finding may have failed. */
static bool read_query(struct blob *text, struct args *into, struct error *error)
{
    bool done = text && args_add_query(into, text->data, text->size, error);
    args_remove(into, "crop");
    args_remove(into, "location");
    blob_release(text);
    return done;
}

static bool read_jpeg(const struct blob *file, struct args *into, struct error *error)
{
    return read_query(jpeg_find_query(file, error), into, error);
}

static bool read_png(const struct blob *file, struct args *into, struct error *error)
{
    bool done = false;
    struct blob *text = png_find_text(file, "mandeld", error);
    if (text)
        return read_query(text, into, error);
    if (error->status == STATUS_NOT_FOUND) {
        /* Both of the other programs keep their file there. */
        text = png_find_text(file, "Comment", error);
        if (text)
            done = read_text(text, into, error);
        else if (error->status == STATUS_NOT_FOUND)
            error_set(error, STATUS_INVALID,
                      "the PNG has no `mandeld` text chunk; editors and web sites often remove it");
    }
    blob_release(text);
    return done;
}

bool location_read(const struct blob *file, struct args *into, struct error *error)
{
    if ((png_is_file(file)    ? read_png
         : jpeg_is_file(file) ? read_jpeg
                              : read_text)(file, into, error))
        return true;
    error_prefix(error, "location: ");
    return false;
}

/* ---- The operation ---- */

static const struct param location_params[] = {
    { .name = "location", .type = PARAM_FILE, .required = true, .help = "The file: " KINDS },
    { 0 },
};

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

static bool run(const struct call *call, struct error *error)
{
    const struct arg *input;
    if (!params_parse(location_params, call->args, &input, error))
        return false;
    if (!input->file)
        return fail(error, STATUS_INVALID, "location must be a file: " KINDS);

    struct text whole = { input->file->data, (char *)input->file->data + input->file->size };
    if (call->args->from_a_form && !text_check_line_ends(whole, error))
        return false;

    struct args params = { 0 };
    bool done = location_read(input->file, &params, error);
    if (done) {
        struct json json = json_start();
        json_object(&json, NULL);
        for (size_t i = 0; i < params.count; i++)
            write_arg(&json, &params.items[i]);
        json_object_end(&json);
        done = sink_put_json(call->sink, json_finish(&json, error), error);
    }
    args_free(&params);
    return done;
}

const struct operation location_operation = {
    .name = "location",
    .summary = "The render parameters of a saved place",
    .params = PARAM_TABLES(location_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json"),
    .is_query = true,
    .run = run,
};
