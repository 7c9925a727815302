#include "service/config_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    FILE *file;
    bool (*take)(void *context, const char *key, const char *value, struct error *);
    void *context;
    struct error *error;
    char *text;
    size_t capacity;
    int line, failed_line;
};

/* inih would cut a long line short, join an indented one to the last, and keep a trailing '#'. */
static char *read_line(char *line, int capacity, void *context)
{
    struct reader *reader = context;
    if (reader->failed_line || getline(&reader->text, &reader->capacity, reader->file) < 0)
        return NULL;
    reader->line++;
    const char *start = reader->text + strspn(reader->text, " \t"), *end = start;
    while (*end && !(*end == '#' && (end == start || isblank((unsigned char)end[-1]))))
        end++;
    if (end - start < capacity) {
        *(char *)mempcpy(line, start, (size_t)(end - start)) = '\0';
        return line;
    }
    reader->failed_line = reader->line;
    error_set(reader->error, STATUS_INVALID,
              "a line may have %d characters; give a longer value as a flag or a variable",
              capacity - 2);
    return NULL;
}

static int on_pair(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct reader *reader = context;
    if (!reader->take(reader->context, key, value, reader->error))
        reader->failed_line = reader->line;
    return !reader->failed_line;
}

bool config_file_read(const char *path,
                      bool (*take)(void *, const char *, const char *, struct error *),
                      void *context, struct error *error)
{
    struct reader reader = { fopen(path, "re"), take, context, .error = error };
    int line = reader.file ? ini_parse_stream(read_line, &reader, on_pair, &reader) : -1;
    bool readable = line >= 0 && !ferror(reader.file);
    if (!readable)
        error_set(error, STATUS_INVALID, "cannot read %s: %m", path);
    if (reader.file)
        fclose(reader.file);
    free(reader.text);
    if (!readable || (!line && !reader.failed_line))
        return readable;
    if (line && line != reader.failed_line)
        error_set(error, STATUS_INVALID, "expected `key = value`");
    error_prefix(error, "%s:%d: ", path, line ? line : reader.failed_line);
    return false;
}
