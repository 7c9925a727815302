#include "formats/location/settings.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"
#define BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define BARE_VALUE BARE_KEY "+.:"
#define MAX_NESTING 16

static char *copy_text(char *to, struct text text)
{
    to = mempcpy(to, text.at, text_length(text));
    *to = '\0';
    return to + 1;
}

static bool is_only_digits(struct text line)
{
    return text_skip(&line, "0123456789") && text_is_empty(line);
}

bool settings_read_lines(struct text text, setting_fn *take, void *context, struct error *error)
{
    struct blob *buffer = blob_new(text_length(text) + 1, "a location", error);
    bool done = buffer;
    for (size_t number = 1; done && !text_is_empty(text); number++) {
        struct text line = text_take_line(&text);
        const char *colon = memchr(line.at, ':', text_length(line));
        if (!colon && is_only_digits(text_trimmed(line)))
            done =
                fail(error, STATUS_INVALID,
                     "line %zu has only digits; join it to the number that it continues", number);
        if (!colon)
            continue;
        char *key = buffer->data;
        char *value = copy_text(key, text_trimmed((struct text){ line.at, colon }));
        copy_text(value, text_unquoted(text_without_comment((struct text){ colon + 1, line.end })));
        if (!(done = take(context, key, value, error)))
            error_prefix(error, "line %zu: ", number);
    }
    blob_release(buffer);
    return done;
}

/* ---- TOML ---- */

/* The first thing that is no comment is `Key:` in a .kfr, and `key =` or `[table]` in TOML. */
bool settings_are_toml(struct text text)
{
    while (text_skip(&text, " \t\r\n"), text_take(&text, "#"))
        text_take_line(&text);
    for (struct text line = text_take_line(&text); !text_is_empty(line); line.at++)
        if (*line.at == ':' || *line.at == '=' || *line.at == '[')
            return *line.at != ':';
    return false;
}

struct toml {
    struct text rest;
    setting_fn *take;
    void *context;
    struct error *error;

    /* The path so far, then a value. Each byte comes from its own byte of the file. */
    char *key, *key_end;
};

static bool expected(struct toml *toml, const char *what)
{
    return fail(toml->error, STATUS_INVALID, "expected %s, not %s", what,
                text_name_character(toml->rest).text);
}

static bool expect(struct toml *toml, const char *token)
{
    text_skip_blanks(&toml->rest);
    return text_take(&toml->rest, token) || expected(toml, token);
}

static void skip_space_and_comments(struct toml *toml)
{
    for (struct text *rest = &toml->rest; text_skip_blanks(rest), !text_is_empty(*rest);
         text_take_line(rest))
        if (*rest->at != '#' && *rest->at != '\r' && *rest->at != '\n')
            return;
}

/* Appends a string's content at `*to`, the opening quote having been taken. */
static bool read_string(struct toml *toml, const char *quote, char **to)
{
    struct text *rest = &toml->rest;
    bool is_long = quote[1];
    if (is_long)
        text_skip(rest, "\r\n");
    while (!text_take(rest, quote)) {
        if (text_is_empty(*rest) || (!is_long && (*rest->at == '\n' || *rest->at == '\r')))
            return expected(toml, "a closing quote");
        if (*quote == '"' && text_take(rest, "\\")) {
            if (text_skip(rest, BLANKS "\r\n") || text_is_empty(*rest))
                continue;
            *(*to)++ = '\\';
        }
        *(*to)++ = *rest->at++;
    }
    while (is_long && text_take(rest, quote + 2))
        *(*to)++ = *quote;
    return true;
}

/* Appends a string, or a run of `bare` characters. */
static bool read_token(struct toml *toml, const char *bare, const char *what, char **to)
{
    static const char *const quotes[] = { "\"\"\"", "'''", "\"", "'" };
    text_skip_blanks(&toml->rest);
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (text_take(&toml->rest, quotes[i]))
            return read_string(toml, quotes[i], to);
    size_t length = text_skip(&toml->rest, bare);
    *to = mempcpy(*to, toml->rest.at - length, length);
    return length || expected(toml, what);
}

/* Adds to the path. */
static bool read_key(struct toml *toml)
{
    do {
        if (toml->key_end > toml->key)
            *toml->key_end++ = '.';
        if (!read_token(toml, BARE_KEY, "a key", &toml->key_end))
            return false;
        text_skip_blanks(&toml->rest);
    } while (text_take(&toml->rest, "."));
    return true;
}

static bool open_table(struct toml *toml)
{
    *toml->key_end = '\0';
    return toml->take(toml->context, toml->key, NULL, toml->error);
}

static bool read_value(struct toml *, int depth);

static bool read_pair(struct toml *toml, int depth)
{
    char *outer = toml->key_end;
    bool done = read_key(toml) && expect(toml, "=") && read_value(toml, depth);
    toml->key_end = outer;
    return done;
}

static bool read_list(struct toml *toml, bool (*read_item)(struct toml *, int), const char *close,
                      int depth)
{
    if (depth > MAX_NESTING)
        return fail(toml->error, STATUS_INVALID, "expected less nesting");
    do {
        skip_space_and_comments(toml);
        if (text_take(&toml->rest, close))
            return true;
        if (!read_item(toml, depth))
            return false;
        skip_space_and_comments(toml);
    } while (text_take(&toml->rest, ","));
    return expect(toml, close);
}

static bool read_value(struct toml *toml, int depth)
{
    text_skip_blanks(&toml->rest);
    if (text_take(&toml->rest, "["))
        return read_list(toml, read_value, "]", depth + 1);
    if (text_take(&toml->rest, "{"))
        return open_table(toml) && read_list(toml, read_pair, "}", depth + 1);

    char *value = toml->key_end + 1, *end = value;
    if (!read_token(toml, BARE_VALUE, "a value", &end))
        return false;
    *toml->key_end = *end = '\0';
    if (isdigit((uint8_t)value[*value == '-' || *value == '+'])) { /* 1_000_000 */
        char *kept = value;
        for (const char *at = value; at <= end; at++)
            if (*at != '_')
                *kept++ = *at;
    }
    return toml->take(toml->context, toml->key, value, toml->error);
}

static bool read_statement(struct toml *toml)
{
    if (!text_take(&toml->rest, "["))
        return read_pair(toml, 0);
    bool is_array = text_take(&toml->rest, "[");
    toml->key_end = toml->key;
    return read_key(toml) && expect(toml, is_array ? "]]" : "]") && open_table(toml);
}

bool settings_read_toml(struct text text, setting_fn *take, void *context, struct error *error)
{
    struct blob *buffer = blob_new(text_length(text) + 2, "a location", error);
    if (!buffer)
        return false;
    struct toml toml = { text, take, context, error, buffer->data, buffer->data };
    bool done = true;
    while (done && (skip_space_and_comments(&toml), !text_is_empty(toml.rest)))
        done = read_statement(&toml);
    if (!done)
        error_prefix(error, "line %zu: ", text_position(text, toml.rest.at).line);
    blob_release(buffer);
    return done;
}
