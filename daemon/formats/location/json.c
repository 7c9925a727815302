/* The JSON that `location` and `minibrot` write: one object of `render`'s parameters. */
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "formats/location/programs.h"

struct reader {
    struct args *params;
    struct error *error;
    char name[64];
    bool is_open;
};

static int take_name(void *context, const unsigned char *name, size_t length)
{
    struct reader *reader = context;
    snprintf(reader->name, sizeof reader->name, "%.*s", (int)length, name);
    return true;
}

static int take_number(void *context, const char *digits, size_t length)
{
    struct reader *reader = context;
    char *text = strndup(digits, length);
    bool added = text ? args_add(reader->params, reader->name, text, reader->error)
                      : fail_no_memory(reader->error);
    free(text);
    return added;
}

static int take_string(void *context, const unsigned char *text, size_t length)
{
    return take_number(context, (const char *)text, length);
}

static int take_boolean(void *context, int value)
{
    struct reader *reader = context;
    return args_add(reader->params, reader->name, value ? "on" : "off", reader->error);
}

static int open_array(void *context)
{
    struct reader *reader = context;
    return fail(reader->error, STATUS_INVALID,
                "%s must be a string or a number; expected " LOCATION_KINDS, reader->name);
}

static int open_object(void *context)
{
    struct reader *reader = context;
    return reader->is_open ? open_array(context) : (reader->is_open = true);
}

bool location_from_json(struct text text, struct location *into, struct error *error)
{
    static const yajl_callbacks callbacks = { .yajl_boolean = take_boolean,
                                              .yajl_number = take_number,
                                              .yajl_string = take_string,
                                              .yajl_start_map = open_object,
                                              .yajl_map_key = take_name,
                                              .yajl_start_array = open_array };
    struct reader reader = { &into->params, error };
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &reader);
    if (!parser)
        return fail_no_memory(error);
    yajl_status status = yajl_parse(parser, (const unsigned char *)text.at, text_length(text));
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    yajl_free(parser);
    if (status != yajl_status_ok)
        return status == yajl_status_error &&
               fail(error, STATUS_INVALID, "the JSON is damaged or cut short");

    args_remove(&into->params, "period");
    return args_have_any(&into->params,
                         PARAM_CHOICES("re", "im", "span", "zoom", "bbox", "julia", "formula")) ||
           location_refuse_kind(error);
}
