#include "formats/location/palette_file.h"

#include <ctype.h>
#include <string.h>

#include "formats/location/kfr.h"

#define MAX_TEXT_BYTES (16 * MIB)
#define MOST_COLOURS 1024

/* What a file means by saying nothing. A .map decides only the first two. */
static const char *const unsaid[][2] = {
    { "blend", "linear" },   { "waves", "off" }, { "interior", "000000" }, { "shading", "off" },
    { "quantiles", "auto" }, { "density", "1" }, { "shift", "0" },         { "phase", "0" },
};
#define UNSAID_BY_A_MAP 2

/* Skips blank lines, comments, and the byte that ends a file of DOS. */
static void skip_to_content(struct text *text)
{
    while (text_skip(text, " \t\r\n\x1a"), text_take(text, "#") || text_take(text, ";"))
        text_take_line(text);
}

/* −1 unless it is a whole number from 0 to 255. */
static int take_level(struct text *line)
{
    while (text_skip_blanks(line), text_take(line, ","))
        continue;
    const char *digits = line->at;
    size_t count = text_skip(line, "0123456789");
    int level = 0;
    for (size_t i = 0; i < count && level <= 255; i++)
        level = 10 * level + (digits[i] - '0');
    bool has_fraction = text_length(*line) > 1 && *line->at == '.' && isdigit((uint8_t)line->at[1]);
    return count && level <= 255 && !has_fraction ? level : -1;
}

/* A line is red, green and blue, and the rest of it is a comment. */
static bool read_map(struct text text, struct args *into, struct error *error)
{
    const struct text whole = text;
    char palette[MOST_COLOURS * sizeof ",rrggbb"], *end = palette;
    for (int count = 0; skip_to_content(&text), !text_is_empty(text); count++) {
        struct text line = text_take_line(&text), rest = line;
        int red = take_level(&rest), green = take_level(&rest), blue = take_level(&rest);
        if (count == MOST_COLOURS)
            return fail(error, STATUS_INVALID, "the .map has more than %d colours", MOST_COLOURS);
        if ((red | green | blue) < 0)
            return fail(error, STATUS_INVALID,
                        "line %zu of the .map must start with three whole numbers from 0 to 255, "
                        "not '%.*s'",
                        text_position(whole, line.at).line, (int)MIN(text_length(line), 40),
                        line.at);
        end += sprintf(end, ",%02x%02x%02x", red, green, blue);
    }
    return args_add(into, "palette", palette + 1, error);
}

struct reading {
    struct args kept;
    struct ignored *ignored;
};

static bool take_setting(void *context, const char *key, const char *value, struct error *error)
{
    struct reading *reading = context;
    kfr_note_colours(reading->ignored, key, value);
    return location_keep(&reading->kept, kfr_colour_keys, key, value, error);
}

/* Its place and its formula are not looked at, so they may be ones that we cannot draw. */
static bool read_kfp(struct text text, struct location *into, struct error *error)
{
    struct reading reading = { .ignored = &into->ignored };
    bool done = settings_read_lines(text, take_setting, &reading, error) &&
                kfr_read_colours(&reading.kept, into, error);
    args_free(&reading.kept);
    return done;
}

static bool read_file(const struct arg *file, struct location *colours, struct error *error)
{
    struct args *into = &colours->params;
    if (!file->file)
        return fail(error, STATUS_INVALID,
                    "it must be a file, " PALETTE_KINDS
                    ": send it with curl -F palette-file=@FILE");
    if (file->file->size > MAX_TEXT_BYTES)
        return fail(error, STATUS_INVALID, "the file is over %d MiB; expected " PALETTE_KINDS,
                    (int)(MAX_TEXT_BYTES / MIB));
    struct text text;
    if (!text_of_file(&text, file->file, error)) {
        error_prefix(error, "expected " PALETTE_KINDS ", but ");
        return false;
    }
    struct text content = text;
    skip_to_content(&content);
    bool is_map = !text_is_empty(content) && isdigit((uint8_t)*content.at);
    if (!(is_map ? read_map(text, into, error) : read_kfp(text, colours, error)))
        return false;
    if (!args_find(into, "palette") && !args_find(into, "waves"))
        return fail(error, STATUS_INVALID, "the file holds no colours; expected " PALETTE_KINDS);
    for (size_t i = 0; i < (is_map ? UNSAID_BY_A_MAP : COUNT_OF(unsaid)); i++)
        if (!args_find(into, unsaid[i][0]) && !args_add(into, unsaid[i][0], unsaid[i][1], error))
            return false;
    return true;
}

bool palette_file_read(const struct arg *file, struct location *into, struct error *error)
{
    if (read_file(file, into, error))
        return true;
    error_prefix(error, "palette-file: ");
    return false;
}
