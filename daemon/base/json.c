#include "base/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void put_text(struct json *json, const char *text)
{
    size_t length = strlen(text);
    if (yajl_gen_string(json->generator, (const uint8_t *)text, length) != yajl_gen_invalid_string)
        return;
    char *ascii = strdup(text);
    if (!ascii) {
        json->failed = true;
        return;
    }
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    yajl_gen_string(json->generator, (const uint8_t *)ascii, length);
    free(ascii);
}

/* Whether a value can follow. */
static bool put_key(struct json *json, const char *key)
{
    if (key && !json->failed)
        put_text(json, key);
    return !json->failed;
}

struct json json_start(void)
{
    yajl_gen generator = yajl_gen_alloc(NULL);
    if (generator)
        yajl_gen_config(generator, yajl_gen_validate_utf8, 1);
    return (struct json){ generator, .failed = !generator };
}

struct blob *json_finish(struct json *json, struct error *error)
{
    const uint8_t *text;
    size_t length;
    struct blob *line = NULL;
    if (json->failed || yajl_gen_get_buf(json->generator, &text, &length) != yajl_gen_status_ok) {
        no_memory(error);
    } else if ((line = blob_new(length + 1, "a reply", error))) {
        memcpy(line->data, text, length);
        ((char *)line->data)[length] = '\n';
    }
    if (json->generator)
        yajl_gen_free(json->generator);
    return line;
}

void json_object(struct json *json, const char *key)
{
    if (put_key(json, key))
        yajl_gen_map_open(json->generator);
}

void json_object_end(struct json *json)
{
    if (!json->failed)
        yajl_gen_map_close(json->generator);
}

void json_array(struct json *json, const char *key)
{
    if (put_key(json, key))
        yajl_gen_array_open(json->generator);
}

void json_array_end(struct json *json)
{
    if (!json->failed)
        yajl_gen_array_close(json->generator);
}

void json_raw(struct json *json, const char *key, const char *json_text)
{
    if (put_key(json, key))
        yajl_gen_number(json->generator, json_text, strlen(json_text));
}

void json_string(struct json *json, const char *key, const char *text)
{
    if (!text)
        json_raw(json, key, "null");
    else if (put_key(json, key))
        put_text(json, text);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    if (put_key(json, key))
        yajl_gen_integer(json->generator, value);
}

void json_real(struct json *json, const char *key, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    json_raw(json, key, isfinite(value) ? digits : "null");
}

void json_time(struct json *json, const char *key, double unix_time)
{
    time_t seconds = (time_t)unix_time;
    struct tm utc;
    char text[32];
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&seconds, &utc));
    json_string(json, key, unix_time > 0 ? text : NULL);
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_raw(json, key, value ? "true" : "false");
}

bool json_check(yajl_handle parser, yajl_status status, struct error *error)
{
    if (status == yajl_status_error) {
        char *cause = (char *)yajl_get_error(parser, false, NULL, 0);
        error_set(error, STATUS_INVALID, "bad JSON: %.*s", cause ? (int)strcspn(cause, "\n") : 0,
                  cause ? cause : "");
        yajl_free_error(parser, (unsigned char *)cause);
    }
    return status == yajl_status_ok;
}
