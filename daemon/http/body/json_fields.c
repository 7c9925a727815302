#include "http/body/json_fields.h"

#include <stdio.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/json.h"
#include "formats/text.h"

#define SLICE_BYTES (256 * KIB) /* between looks at the task */
#define MAX_DEPTH 8

struct reader {
    struct fields *fields;
    struct blob *document;
    struct error *error;
    yajl_handle parser;
    size_t slice_start, token_end;
    bool in_string, escapes; /* at the end of the slice */

    int depth; /* 1 among the members */
    char name[128];
    size_t array_start;
    struct blob *list; /* the items so far of an array that is not a file */
};

static size_t position(struct reader *reader)
{
    return reader->slice_start + yajl_get_bytes_consumed(reader->parser);
}

static bool misshapen(struct reader *reader)
{
    return fail(reader->error, STATUS_INVALID, "%s must be %s", reader->name,
                fields_wants_file(reader->fields, reader->name)
                    ? "an array, or a string"
                    : "a string, a number, a boolean or a flat array of them");
}

static bool append_item(struct reader *reader, const char *text, size_t length)
{
    struct blob *list = reader->list;
    size_t used = list->size;
    if (!fields_count_text(reader->fields, length + 1, reader->error) ||
        !blob_resize(list, used + length + 1, "a list", reader->error))
        return false;
    *(char *)mempcpy((char *)list->data + used, text, length) = ',';
    return true;
}

static int on_value(void *context, const char *text, size_t length)
{
    struct reader *reader = context;
    reader->token_end = position(reader);
    if (reader->depth > 1)
        return !reader->list || append_item(reader, text, length);
    return fields_add(reader->fields, reader->name, blob_copy(text, length, reader->error), false,
                      reader->error);
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return on_value(reader, (const char *)text, length);
}

static int on_boolean(void *reader, int value)
{
    const char *text = value ? "true" : "false";
    return on_value(reader, text, strlen(text));
}

static int on_null(void *context)
{
    struct reader *reader = context;
    return reader->depth == 1 || on_value(reader, "null", strlen("null"));
}

static int on_object(void *context)
{
    struct reader *reader = context;
    bool is_in_file = reader->depth > 1 && reader->depth < MAX_DEPTH && !reader->list;
    return reader->depth++ == 0 || is_in_file || misshapen(reader);
}

static int on_object_end(void *context)
{
    struct reader *reader = context;
    reader->depth--;
    return true;
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    struct reader *reader = context;
    if (reader->depth > 1)
        return true;
    if (memchr(key, '\0', length))
        return fail(reader->error, STATUS_INVALID, "a parameter's name has a NUL character");
    snprintf(reader->name, sizeof reader->name, "%.*s", (int)MIN(length, sizeof reader->name), key);
    return params_check_name(reader->fields->params, reader->name, reader->error);
}

static int on_array(void *context)
{
    struct reader *reader = context;
    if (reader->list || reader->depth == MAX_DEPTH)
        return misshapen(reader);
    if (reader->depth++ > 1)
        return true;
    reader->array_start = position(reader) - 1;
    return fields_wants_file(reader->fields, reader->name) ||
           (reader->list = blob_new(0, "a list", reader->error));
}

static int on_array_end(void *context)
{
    struct reader *reader = context;
    reader->token_end = position(reader);
    if (--reader->depth > 1)
        return true;
    struct blob *list = reader->list;
    struct blob *value = list ? blob_slice(list, 0, MAX(list->size, 1) - 1, reader->error)
                              : blob_slice(reader->document, reader->array_start,
                                           position(reader) - reader->array_start, reader->error);
    blob_release(list);
    reader->list = NULL;
    return fields_add(reader->fields, reader->name, value, true, reader->error);
}

static bool syntax_error(struct reader *reader, size_t offset)
{
    const char *text = reader->document->data;
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i + 1 < offset; i++)
        if (text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    json_check(reader->parser, yajl_status_error, reader->error);
    return fail_within(reader->error, "the JSON body, line %zu, column %zu: ", line,
                       offset - line_start);
}

/* The length of the word here that Python writes and JSON lacks, if it is in a matrix. */
static size_t python_word(const struct reader *reader)
{
    const char *start = reader->document->data;
    struct text rest = { start + reader->slice_start, start + reader->document->size };
    bool in_matrix = reader->depth > 1 && !reader->list && !reader->in_string;
    if (in_matrix && !text_take(&rest, "NaN"))
        text_take(&rest, "Infinity");
    return (size_t)(rest.at - start) - reader->slice_start;
}

/* A slice ends before what may be such a word. */
static size_t slice_length(struct reader *reader)
{
    const char *text = (const char *)reader->document->data + reader->slice_start;
    size_t length = 0, most = MIN(SLICE_BYTES, reader->document->size - reader->slice_start);
    for (; length < most; length++) {
        char byte = text[length];
        if (length && !reader->in_string && (byte == 'N' || byte == 'I'))
            break;
        reader->in_string ^= byte == '"' && !reader->escapes;
        reader->escapes = byte == '\\' && !reader->escapes;
    }
    return length;
}

static bool read_slices(struct reader *reader, struct task *task)
{
    const unsigned char *text = reader->document->data;
    size_t size = reader->document->size;
    for (size_t length; reader->slice_start < size; reader->slice_start += length) {
        /* YAJL copies an unfinished token, and reads it anew with each slice. */
        size_t unfinished = reader->slice_start - reader->token_end;
        if (unfinished > reader->fields->max_text)
            return fields_count_text(reader->fields, unfinished, reader->error);
        if (!task_host_turn(task, reader->error))
            return false;
        /* A matrix is only passed over here, so any number can stand in for the word. */
        yajl_status status = (length = python_word(reader))
                                 ? yajl_parse(reader->parser, (const unsigned char *)"0", 1)
                                 : yajl_parse(reader->parser, text + reader->slice_start,
                                              length = slice_length(reader));
        if (status != yajl_status_ok)
            return status == yajl_status_error && syntax_error(reader, position(reader));
    }
    return yajl_complete_parse(reader->parser) == yajl_status_ok || syntax_error(reader, size);
}

bool json_fields_read(struct fields *fields, struct blob *document, size_t start, struct task *task,
                      struct error *error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_value,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_array_end,
    };
    struct reader reader = { fields, document, error, .slice_start = start, .token_end = start };
    reader.parser = yajl_alloc(&callbacks, NULL, &reader);
    if (!reader.parser)
        return fail_no_memory(error);
    bool read = read_slices(&reader, task);
    yajl_free(reader.parser);
    blob_release(reader.list);
    return read;
}
