#include "http/body/multipart.h"

#include <stdio.h>
#include <string.h>

#define SCAN_BYTES 512

/* Finds `key` in a header such as `form-data; name="a"`, and cuts its value to fit. */
static bool find_attribute(const char *header, const char *key, char *value, size_t capacity)
{
    for (const char *at = header + strcspn(header, ";\r"); *at == ';'; at += strcspn(at, ";\r")) {
        at += strspn(at, "; \t");
        size_t key_length = strcspn(at, "=;\r");
        if (at[key_length] != '=')
            continue;
        bool found = key_length == strlen(key) && strncasecmp(at, key, key_length) == 0;
        at += key_length + 1;
        bool quoted = *at == '"';
        at += quoted;
        size_t length = strcspn(at, quoted ? "\"\r" : "; \t\r");
        if (found) {
            snprintf(value, capacity, "%.*s", (int)length, at);
            return true;
        }
        at += length;
    }
    return false;
}

bool multipart_start(struct multipart *parser, const char *content_type, struct fields *fields,
                     struct spool *spool, struct error *error)
{
    char boundary[MULTIPART_MAX_BOUNDARY + 2];
    if (!find_attribute(content_type, "boundary", boundary, sizeof boundary) || !*boundary ||
        strlen(boundary) > MULTIPART_MAX_BOUNDARY)
        return fail(error, STATUS_INVALID,
                    "a multipart Content-Type needs a boundary of 1 to %d characters",
                    MULTIPART_MAX_BOUNDARY);

    /* The first delimiter needs no line end before it. */
    *parser = (struct multipart){ fields, spool, .matched = strlen("\r\n") };
    snprintf(parser->delimiter, sizeof parser->delimiter, "\r\n--%s", boundary);
    parser->delimiter_size = strlen(parser->delimiter);
    return true;
}

static bool begin_part(struct multipart *parser, struct error *error)
{
    const char *disposition = strcasestr(parser->head, "\nContent-Disposition:");
    if (!disposition || !find_attribute(disposition, "name", parser->name, sizeof parser->name))
        return fail(error, STATUS_INVALID,
                    "each multipart field needs a Content-Disposition with a name");
    char filename[1];
    parser->has_filename = find_attribute(disposition, "filename", filename, sizeof filename);
    parser->state = MULTIPART_CONTENT;
    return params_check_name(parser->fields->params, parser->name, error);
}

static bool read_head_byte(struct multipart *parser, char byte, struct error *error)
{
    if (parser->head_size + 1 == sizeof parser->head)
        return fail(error, STATUS_INVALID, "a multipart field's headers may take %zu bytes",
                    parser->head_size);
    parser->head[parser->head_size++] = byte;
    parser->head[parser->head_size] = '\0';
    if (parser->head_size == 2 && strcmp(parser->head, "--") == 0)
        parser->state = MULTIPART_ENDED;
    else if (parser->head_size >= 4 && !strcmp(parser->head + parser->head_size - 4, "\r\n\r\n"))
        return begin_part(parser, error);
    return true;
}

static bool keep(struct multipart *parser, const char *data, size_t size, struct error *error)
{
    return parser->state == MULTIPART_PREAMBLE || spool_write(parser->spool, data, size, error);
}

static bool end_part(struct multipart *parser, struct error *error)
{
    bool had_content = parser->state == MULTIPART_CONTENT;
    parser->state = MULTIPART_HEAD;
    parser->head_size = parser->matched = 0;
    return !had_content ||
           fields_add(parser->fields, parser->name, spool_take(parser->spool, error),
                      parser->has_filename, error);
}

/* A delimiter has one CR, its first byte, so no other can start inside a match that fails. */
static bool continue_match(struct multipart *parser, const char **at, const char *end,
                           struct error *error)
{
    size_t held = parser->matched, size = MIN(parser->delimiter_size - held, (size_t)(end - *at));
    if (memcmp(*at, parser->delimiter + held, size) != 0) {
        parser->matched = 0;
        return keep(parser, parser->delimiter, held, error);
    }
    *at += size;
    parser->matched += size;
    return parser->matched < parser->delimiter_size || end_part(parser, error);
}

/* Written so that it vectorises. It reads one byte past the block. */
static bool has_line_end(const char *block)
{
    unsigned char found = 0;
    for (int i = 0; i < SCAN_BYTES; i++)
        found |= -(block[i] == '\r') & -(block[i + 1] == '\n');
    return found;
}

/* The first CR that starts a delimiter, or might once more has arrived. In binary data one byte in
 * 256 is a CR, but few blocks have a CRLF. */
static const char *find_delimiter(const struct multipart *parser, const char *at, const char *end)
{
    while (at < end) {
        while (end - at > SCAN_BYTES && !has_line_end(at))
            at += SCAN_BYTES;
        const char *stop = at + MIN(end - at, SCAN_BYTES);
        for (; (at = memchr(at, '\r', (size_t)(stop - at))); at++)
            if (memcmp(at, parser->delimiter, MIN(parser->delimiter_size, (size_t)(end - at))) == 0)
                return at;
        at = stop;
    }
    return NULL;
}

static bool read_content(struct multipart *parser, const char **at, const char *end,
                         struct error *error)
{
    const char *start = *at, *cr = find_delimiter(parser, start, end);
    parser->matched = cr != NULL;
    *at = cr ? cr + 1 : end;
    return keep(parser, start, (size_t)((cr ? cr : end) - start), error);
}

bool multipart_feed(struct multipart *parser, const char *data, size_t size, struct error *error)
{
    bool good = true;
    for (const char *end = data + size; good && data < end && parser->state != MULTIPART_ENDED;) {
        if (parser->state == MULTIPART_HEAD)
            good = read_head_byte(parser, *data++, error);
        else if (parser->matched)
            good = continue_match(parser, &data, end, error);
        else
            good = read_content(parser, &data, end, error);
    }
    return good;
}

bool multipart_finish(const struct multipart *parser, struct error *error)
{
    return parser->state == MULTIPART_ENDED ||
           fail(error, STATUS_INVALID, "the multipart body ends before its closing boundary");
}
