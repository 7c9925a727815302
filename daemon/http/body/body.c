#include "http/body/body.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "http/body/json_fields.h"
#include "http/body/multipart.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum label { LABEL_OTHER, LABEL_MULTIPART, LABEL_FORM, LABEL_JSON };

struct body {
    const char *file_param;
    uint64_t size, declared_size, max_upload;
    enum label label;
    struct fields fields;
    struct spool spool;
    struct multipart multipart;
};

static enum label label_of(const char *content_type)
{
    static const char *const types[] = {
        [LABEL_MULTIPART] = "multipart/form-data",
        [LABEL_FORM] = "application/x-www-form-urlencoded",
        [LABEL_JSON] = "application/json",
    };
    for (enum label label = LABEL_MULTIPART; content_type && label < COUNT_OF(types); label++)
        if (strncasecmp(content_type, types[label], strlen(types[label])) == 0)
            return label;
    return LABEL_OTHER;
}

static bool check_size(uint64_t size, uint64_t max_upload, struct error *error)
{
    return size <= max_upload ||
           fail(error, STATUS_TOO_LARGE,
                "the body is larger than max-upload, which is %" PRIu64 " bytes", max_upload);
}

struct body *body_open(const struct body_rules *rules, const char *content_type,
                       uint64_t declared_size, struct args *args, struct error *error)
{
    if (!check_size(declared_size, rules->max_upload, error))
        return NULL;
    struct body *body = allocate(sizeof *body, error);
    if (!body)
        return NULL;
    *body = (struct body){
        .file_param = rules->file_param,
        .declared_size = declared_size,
        .max_upload = rules->max_upload,
        .label = label_of(content_type),
        .fields = { .params = rules->params, .args = args, .max_text = rules->max_text },
        .spool = { rules->folder, rules->max_disk, rules->scheduler },
    };
    if (body->label != LABEL_MULTIPART ||
        multipart_start(&body->multipart, content_type, &body->fields, &body->spool, error))
        return body;
    free(body);
    return NULL;
}

bool body_feed(struct body *body, const char *data, size_t size, struct error *error)
{
    body->spool.most_to_come = body->declared_size - MIN(body->size, body->declared_size);
    body->size += size;
    if (!check_size(body->size, body->max_upload, error))
        return false;
    return body->label == LABEL_MULTIPART ? multipart_feed(&body->multipart, data, size, error)
                                          : spool_write(&body->spool, data, size, error);
}

static size_t skip_blanks(const char *text, size_t size)
{
    size_t at = strlen(BYTE_ORDER_MARK);
    if (size < at || memcmp(text, BYTE_ORDER_MARK, at) != 0)
        at = 0;
    while (at < size && isspace((unsigned char)text[at]))
        at++;
    return at;
}

/* A file may start with NAME= too, as in Excel's "sep=;", but then more lines follow. */
static bool is_form(const struct body *body, const char *text, size_t size)
{
    size_t at = 0;
    while (at < size && (isalnum((unsigned char)text[at]) || text[at] == '-' || text[at] == '_'))
        at++;
    if (at == 0 || at == size || text[at] != '=')
        return false;
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)MIN(at, sizeof name), text);
    if (params_find(body->fields.params, name))
        return true;
    while (at < size && text[at] != '\n' && text[at] != '\r')
        at++;
    return at + skip_blanks(text + at, size - at) == size;
}

static bool read_json(struct body *body, struct blob *content, size_t start, struct task *task,
                      struct error *error)
{
    body->fields.args->from_json = true;
    if (!task_host_enter(task, error))
        return false;
    bool read = json_fields_read(&body->fields, content, start, task, error);
    task_host_leave(task);
    return read;
}

static bool read_form(struct body *body, const char *text, size_t size, struct error *error)
{
    while (isspace((unsigned char)text[size - 1]))
        size--;
    return fields_add_form(&body->fields, text, size, error);
}

/* curl labels everything a form, so the content has the last word. No file starts with a brace. */
static bool read_content(struct body *body, struct blob *content, struct task *task,
                         struct error *error)
{
    const char *text = content->data;
    size_t start = skip_blanks(text, content->size);
    if (start == content->size)
        return true;
    if (text[start] == '{')
        return read_json(body, content, start, task, error);
    if (body->label == LABEL_FORM && is_form(body, text, content->size))
        return read_form(body, text, content->size, error);
    if (body->label == LABEL_JSON && text[start] != '[')
        return fail(error, STATUS_INVALID,
                    "a JSON body must be an object of parameters, or an array of rows");
    if (!body->file_param)
        return fail(error, STATUS_INVALID, "the body must be a form or a JSON object");

    struct args *args = body->fields.args;
    args->from_json = body->label == LABEL_JSON;
    args->from_a_form = body->label == LABEL_FORM;
    return args_add_file(args, body->file_param, content, error);
}

bool body_finish(struct body *body, struct task *task, struct error *error)
{
    if (body->label == LABEL_MULTIPART)
        return multipart_finish(&body->multipart, error);
    struct blob *content = spool_take(&body->spool, error);
    bool read = content && read_content(body, content, task, error);
    blob_release(content);
    return read;
}

void body_close(struct body *body)
{
    if (body)
        spool_close(&body->spool);
    free(body);
}
