#include "service/config_file.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "formats/setting_text.h"

struct reader {
    bool (*take)(void *context, const char *key, const char *value, struct error *);
    void *context;
    struct error *error;
    struct text rest;
    int line, failed_line;
};

/* inih would cut a long line short, join an indented one to the last, keep a trailing '#', and pass
 * over a line end that is only CR. */
static char *read_line(char *line, int capacity, void *context)
{
    struct reader *reader = context;
    if (reader->failed_line || text_is_empty(reader->rest))
        return NULL;
    reader->line++;
    struct text content = text_trimmed(text_without_comment(text_take_line(&reader->rest)));
    if (text_length(content) < (size_t)capacity - 1) {
        *(char *)mempcpy(line, content.at, text_length(content)) = '\0';
        return line;
    }
    reader->failed_line = reader->line;
    return fail_null(reader->error, STATUS_INVALID,
                     "a line may have %d characters; give a longer value as a flag or a variable",
                     capacity - 2);
}

static bool take_pair(struct reader *reader, struct text key, struct text value)
{
    static const char *const quotes[] = { "\"", "'", "“", "”", "„", "‘", "’" };
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (text_take(&value, quotes[i]))
            return fail(reader->error, STATUS_INVALID,
                        "the value starts with %s; use a pair of plain quotes, or none", quotes[i]);
    char plain_key[INI_MAX_LINE], plain_value[INI_MAX_LINE];
    snprintf(plain_key, sizeof plain_key, "%.*s", (int)text_length(key), key.at);
    snprintf(plain_value, sizeof plain_value, "%.*s", (int)text_length(value), value.at);
    return reader->take(reader->context, plain_key, plain_value, reader->error);
}

static int on_pair(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct reader *reader = context;
    if (!take_pair(reader, text_trimmed(text_of_string(key)), text_unquoted(text_of_string(value))))
        reader->failed_line = reader->line;
    return !reader->failed_line;
}

static bool read_lines(struct reader *reader, const char *path)
{
    int line = ini_parse_stream(read_line, reader, on_pair, reader);
    if (!line && !reader->failed_line)
        return true;
    if (line && line != reader->failed_line)
        error_set(reader->error, STATUS_INVALID, "expected `key = value`");
    return fail_within(reader->error, "%s:%d: ", path, line ? line : reader->failed_line);
}

bool config_file_read(const char *path,
                      bool (*take)(void *, const char *, const char *, struct error *),
                      void *context, struct error *error)
{
    struct reader reader = { take, context, .error = error };
    struct blob *file = blob_from_path(path, error);
    bool is_text = file && text_of_file(&reader.rest, file, error);
    if (file && !is_text)
        error_prefix(error, "%s: ", path);
    bool done = is_text && read_lines(&reader, path);
    blob_release(file);
    return done;
}
