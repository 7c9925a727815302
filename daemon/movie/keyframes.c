#include "movie/keyframes.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "formats/text.h"
#include "render/place.h"

#define SPAN_BITS 128
#define SPARE_CHARACTERS 64 /* of a number, besides its digits */

/* A bbox has its centre rounded to suit its own size, which serves only so much deeper. */
#define BBOX_SPARE_BITS 50

static bool make_room(struct keyframes *keys, size_t count, struct error *error)
{
    keys->memory = blob_new(count * sizeof *keys->each, "the keyframes", error);
    keys->each = keys->memory ? keys->memory->data : NULL;
    return keys->each;
}

void keyframes_free(struct keyframes *keys)
{
    for (size_t i = 0; i < keys->count; i++) {
        view_free(&keys->each[i].view);
        blob_release(keys->each[i].stretches);
    }
    blob_release(keys->memory);
    args_free(&keys->shared);
    *keys = (struct keyframes){ 0 };
}

struct keyframe *keyframes_shallowest(const struct keyframes *keys)
{
    struct keyframe *found = keys->each;
    for (struct keyframe *key = found; key < keys->each + keys->count; key++)
        if (mpfr_greater_p(key->view.span_y, found->view.span_y))
            found = key;
    return found;
}

struct keyframe *keyframes_deepest(const struct keyframes *keys)
{
    struct keyframe *found = keys->each;
    for (struct keyframe *key = found; key < keys->each + keys->count; key++)
        if (mpfr_lessequal_p(key->view.span_y, found->view.span_y))
            found = key;
    return found;
}

void keyframes_keep_ends(struct keyframes *keys)
{
    struct keyframe *first = keyframes_shallowest(keys), *last = keyframes_deepest(keys);
    struct keyframe ends[] = { *first, *last };
    for (struct keyframe *key = keys->each; key < keys->each + keys->count; key++)
        if (key != first && key != last)
            view_free(&key->view);
    ends[1].moment = 1;
    ends[0].view.stretch = ends[1].view.stretch;
    ends[0].view.rotate_degrees = ends[1].view.rotate_degrees;
    memcpy(keys->each, ends, sizeof ends);
    keys->count = COUNT_OF(ends);
}

/* ---- A zoom ---- */

bool keyframes_of_zoom(struct keyframes *keys, const char *from_span, const struct picture *last,
                       const struct limits *limits, struct task *task, struct error *error)
{
    MPFR_DECL_INIT(span, SPAN_BITS);
    if (!span_parse(span, "from-span", from_span, limits, error))
        return false;
    if (args_find(&last->args, "bbox") &&
        mpfr_get_exp(span) < mpfr_get_exp(last->view.span_y) - BBOX_SPARE_BITS)
        return fail(error, STATUS_INVALID,
                    "from-span is too much smaller than bbox; give re, im and span instead");

    struct view first;
    view_init(&first, &last->view, span);
    first.computed.span = true;
    bool done = make_room(keys, 2, error);
    for (size_t i = 0; done && i < 2; keys->count += done, i++) {
        keys->each[i] = (struct keyframe){ .offset = last->style.offset, .moment = (double)i };
        done = view_reread(&keys->each[i].view, i ? &last->view : &first, &last->args, task, error);
        if (!done && i == 0)
            error_prefix(error, "from-span: ");
    }
    view_free(&first);
    return done;
}

/* ---- JSON ---- */

/* The fields of a key that are not its view's. */
static const struct param key_params[] = {
    { "at", PARAM_SECONDS, offsetof(struct keyframe, at), .required = true,
      .help = "the key's time in seconds" },
    { "offset", PARAM_REAL, offsetof(struct keyframe, offset), "0", .min = -INFINITY },
    { 0 },
};

/* Those that may differ from key to key. What `location` and `minibrot` print has others too. */
static const char *const *const moving_fields =
    PARAM_CHOICES("at", "re", "im", "span", "zoom", "rotate", "stretch", "offset", "julia");

struct reader {
    struct keyframes *keys;
    struct picture *start;
    const struct limits *limits;
    struct task *task;
    struct error *error;

    enum { OUTSIDE, IN_ARRAY, IN_KEY, IN_PAIR } depth;
    struct args first;  /* of the view of `start` */
    struct args args;   /* of the view of the last whole key */
    struct args fields; /* of this key, so far */
    size_t number;      /* of this key, from 1 */
    const char *field;
};

static int misshapen(void *context)
{
    struct reader *reader = context;
    reader->number += reader->depth == IN_ARRAY;
    if (reader->depth >= IN_KEY)
        return fail(reader->error, STATUS_INVALID, "%s must be a number or a string",
                    reader->field);
    return fail(reader->error, STATUS_INVALID,
                "expected an array of objects, such as [{\"at\":5,\"span\":0.1}]");
}

static int on_boolean(void *reader, int value)
{
    (void)value;
    return misshapen(reader);
}

/* A number stays as it was written, so it loses no digits. A pair becomes re,im. */
static int on_number(void *context, const char *text, size_t length)
{
    struct reader *reader = context;
    const struct arg *before = args_find(&reader->fields, reader->field);
    if (reader->depth < IN_KEY || memchr(text, '\0', length) ||
        (before && strchr(before->text, ',')))
        return misshapen(reader);
    if (length > 2 * (reader->limits->max_digits + SPARE_CHARACTERS))
        return fail(reader->error, STATUS_LIMIT, "%s is longer than max-digits, %" PRIu64,
                    reader->field, reader->limits->max_digits);
    char *value;
    if (asprintf(&value, "%s%s%.*s", before ? before->text : "", before ? "," : "", (int)length,
                 text) < 0)
        return fail_no_memory(reader->error);
    bool done = args_set(&reader->fields, reader->field, value, reader->error);
    free(value);
    return done;
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return on_number(reader, (const char *)text, length);
}

static int on_field(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name), text);
    const struct param *param = params_find(PARAM_TABLES(key_params), name);
    param = param ? param : params_find(location_operation.params, name);
    reader->field = strcmp(name, "period") == 0 ? "period" : param ? param->name : NULL;
    if (!reader->field || strlen(name) != length || strcmp(name, "bbox") == 0)
        return fail(reader->error, STATUS_INVALID,
                    "'%s' is not a field; they are at, re, im, span, zoom, rotate, stretch, offset "
                    "and julia",
                    name);
    return !args_find(&reader->fields, name) ||
           fail(reader->error, STATUS_INVALID, "%s is given twice", name);
}

static int on_array(void *context)
{
    struct reader *reader = context;
    bool is_pair = reader->depth == IN_KEY && strcmp(reader->field, "julia") == 0;
    if (reader->depth != OUTSIDE && !is_pair)
        return misshapen(reader);
    reader->depth++;
    return true;
}

static int on_array_end(void *context)
{
    struct reader *reader = context;
    return reader->depth-- != IN_PAIR || args_find(&reader->fields, "julia") || misshapen(reader);
}

static int on_key(void *context)
{
    struct reader *reader = context;
    if (reader->depth != IN_ARRAY)
        return misshapen(reader);
    reader->depth = IN_KEY;
    args_free(&reader->fields);
    args_remove(&reader->args, "at");
    return ++reader->number <= MAX_KEYFRAMES ||
           fail(reader->error, STATUS_LIMIT, "at most %d keys are possible", MAX_KEYFRAMES);
}

/* Frames lie a part of the way from one key's value to the next's. */
static bool check_step(const char *field, double from, double to, struct error *error)
{
    return isfinite(to - from) ||
           fail(error, STATUS_INVALID,
                "%s cannot go from %g to %g: the difference must be at most %g", field, from, to,
                DBL_MAX);
}

/* The rest is for the orbits and the frames. */
static bool check_memory(const struct keyframes *keys, struct error *error)
{
    uint64_t bytes = 0;
    for (const struct keyframe *key = keys->each; key < keys->each + keys->count; key++)
        bytes += key->view.counted ? key->view.counted->size : 0;
    return bytes <= memory_limit() / 2 ||
           fail(error, STATUS_LIMIT,
                "the coordinates so far take more than half of max-memory (%.1f MiB); give fewer "
                "or shallower keys",
                (double)memory_limit() / MIB);
}

static bool take_field(struct reader *reader, const struct arg *field, struct error *error)
{
    struct keyframes *keys = reader->keys;
    const char *name = field->name;
    bool is_shared = is_among(name, PARAM_CHOICES("formula", "start", "converge", "flip"));
    if (is_shared && !args_find(&keys->shared, name) && !args_add_copy(&keys->shared, field, error))
        return false;
    if (is_shared || is_among(name, moving_fields))
        return args_set(&reader->args, name, field->text, error);
    const struct arg *asked = args_find(&reader->start->args, name);
    if (strcmp(name, "period") != 0 &&
        !(asked && asked->text && strcmp(asked->text, field->text) == 0))
        ignored_add(&reader->start->ignored, name);
    return true;
}

/* `minibrot`, whose reply alone has a period, leaves out a rotation or a stretch that is none. */
static bool take_fields(struct reader *reader, struct error *error)
{
    struct args *fields = &reader->fields;
    if (args_find(fields, "period") &&
        !((args_find(fields, "rotate") || args_add(fields, "rotate", "0", error)) &&
          (args_find(fields, "stretch") || args_add(fields, "stretch", "1,0", error))))
        return false;
    if (args_find(fields, "span") || args_find(fields, "zoom")) {
        args_remove(&reader->args, "span");
        args_remove(&reader->args, "zoom");
    }
    for (size_t i = 0; i < fields->count; i++)
        if (!take_field(reader, &fields->items[i], error))
            return false;
    return true;
}

/* A stretch is named for one rotation. A key that has none keeps it as it lies in the plane. */
static bool append_key(struct reader *reader, struct keyframe key, const struct args *args,
                       bool has_stretch)
{
    struct keyframes *keys = reader->keys;
    const struct view *before =
        keys->count ? &keys->each[keys->count - 1].view : &reader->start->view;
    if (!view_parse(&key.view, args, reader->limits, reader->error))
        return false;
    struct keyframe *added = &keys->each[keys->count++];
    struct view *view = &added->view;
    *added = key;
    if (has_stretch) {
        struct stretch was = view_stretch_in_plane(before), is = view_stretch_in_plane(view);
        added->changes_stretch =
            was.octaves != is.octaves || (is.octaves != 0 && was.degrees != is.degrees);
    } else {
        view->stretch = before->stretch;
        view->stretch.degrees -= view->rotate_degrees - before->rotate_degrees;
        view->stretch_is_auto = before->stretch_is_auto;
    }
    return true;
}

static int on_key_end(void *context)
{
    struct reader *reader = context;
    struct keyframes *keys = reader->keys;
    struct error *error = reader->error;
    struct keyframe key = { 0 }, start = { .offset = reader->start->style.offset };
    reader->depth = IN_ARRAY;
    if (!task_host_turn(reader->task, error) || !take_fields(reader, error) ||
        !params_parse(key_params, &reader->args, &key, error) ||
        (keys->count == 0 && key.at > 0 && !append_key(reader, start, &reader->first, false)))
        return false;
    bool has_stretch = args_find(&reader->fields, "stretch");
    if (keys->count == 0)
        return append_key(reader, key, &reader->args, has_stretch);
    const struct keyframe *before = &keys->each[keys->count - 1];
    if (key.at <= before->at)
        return fail(error, STATUS_INVALID, "at must be later than the key before, at %g; not %g",
                    before->at, key.at);
    if (!before->view.is_julia && args_find(&reader->args, "julia"))
        return fail(error, STATUS_INVALID,
                    "julia must be given from the start, in the request or in a key at 0");
    return append_key(reader, key, &reader->args, has_stretch) && check_memory(keys, error) &&
           check_step("offset", before->offset, key.offset, error) &&
           check_step("rotate", before->view.rotate_degrees, before[1].view.rotate_degrees, error);
}

static bool read_keys(struct reader *reader, struct text text)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = misshapen,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_key,
        .yajl_map_key = on_field,
        .yajl_end_map = on_key_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_array_end,
    };
    yajl_handle parser = yajl_alloc(&callbacks, NULL, reader);
    if (!parser)
        return fail_no_memory(reader->error);
    yajl_status status = yajl_parse(parser, (const unsigned char *)text.at, text_length(text));
    struct position end =
        text_position(text, text.at + MAX(yajl_get_bytes_consumed(parser), 1) - 1);
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    yajl_free(parser);
    if (status == yajl_status_error)
        return fail(reader->error, STATUS_INVALID,
                    "the JSON is damaged or cut short at line %zu, column %zu", end.line,
                    end.column);
    if (status != yajl_status_ok && reader->number)
        error_prefix(reader->error, "key %zu: ", reader->number);
    return status == yajl_status_ok;
}

bool keyframes_parse(struct keyframes *keys, const struct arg *json, struct picture *start,
                     const struct limits *limits, struct task *task, struct error *error)
{
    if (args_find(&start->args, "bbox"))
        return fail(error, STATUS_INVALID, "keyframes need re, im and span in place of bbox");
    struct reader reader = { keys, start, limits, task, error, .field = "at" };
    struct text text = { json->text, json->text ? strchr(json->text, '\0') : NULL };
    bool done = (json->text || text_of_file(&text, json->file, error)) &&
                make_room(keys, MAX_KEYFRAMES + 1, error) &&
                view_describe(&reader.first, &start->view, &start->args, task, error) &&
                args_add_all(&reader.args, &reader.first, error) &&
                args_add_all(&reader.args, &start->args, error) && read_keys(&reader, text) &&
                (keys->count > 1 || fail(error, STATUS_INVALID, "some key's at must be above 0"));
    args_free(&reader.first);
    args_free(&reader.args);
    args_free(&reader.fields);
    if (!done)
        error_prefix(error, "keyframes: ");
    return done;
}
