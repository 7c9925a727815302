#include "http/body/fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SHORT_LINE_BYTES 256

bool fields_wants_file(const struct fields *fields, const char *name)
{
    const struct param *param = params_find(fields->params, name);
    return param && param->type == PARAM_FILE;
}

bool fields_count_text(struct fields *fields, uint64_t bytes, struct error *error)
{
    fields->text_bytes += bytes;
    return fields->text_bytes <= fields->max_text ||
           fail(error, STATUS_LIMIT,
                "parameters other than files may take %" PRIu64
                " bytes together, which max-digits sets; send large inputs as multipart files",
                fields->max_text);
}

static bool is_short_line(const struct blob *value)
{
    return value->size <= SHORT_LINE_BYTES && !memchr(value->data, '\n', value->size) &&
           !memchr(value->data, '\0', value->size);
}

static bool add_text(struct fields *fields, const char *name, const struct blob *value,
                     struct error *error)
{
    if (!fields_count_text(fields, value->size, error))
        return false;
    const char *data = value->data;
    size_t size = value->size;
    if (memchr(data, '\0', size))
        return fail(error, STATUS_INVALID, "%s must be text, and this has a NUL byte", name);
    while (size > 0 && strchr("\r\n", data[size - 1])) /* as from `curl -F 're=<digits.txt'` */
        size--;
    char *text = strndup(data, size);
    bool added = text ? args_add(fields->args, name, text, error) : fail_no_memory(error);
    free(text);
    return added;
}

bool fields_add(struct fields *fields, const char *name, struct blob *value, bool came_as_file,
                struct error *error)
{
    if (!value)
        return false;
    bool added = fields_wants_file(fields, name) && (came_as_file || !is_short_line(value))
                     ? args_add_file(fields->args, name, value, error)
                     : add_text(fields, name, value, error);
    blob_release(value);
    return added;
}

bool fields_add_form(struct fields *fields, const char *form, size_t size, struct error *error)
{
    struct args pairs = { 0 };
    bool added =
        fields_count_text(fields, size, error) && args_add_query(&pairs, form, size, error);
    fields->text_bytes -= size; /* each is counted again */
    for (size_t i = 0; added && i < pairs.count; i++) {
        const char *text = pairs.items[i].text;
        added = fields_add(fields, pairs.items[i].name, blob_copy(text, strlen(text), error), false,
                           error);
    }
    args_free(&pairs);
    return added;
}
