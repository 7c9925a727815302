#include "formats/location/palette_file.h"

#include <ctype.h>
#include <string.h>

#include "formats/location/kfr.h"

#define MAX_TEXT_BYTES (16 * MIB)

/* What a file means by saying nothing. A mere palette decides only the first two. */
static const char *const unsaid[][2] = {
    { "blend", "linear" },   { "waves", "off" }, { "interior", "000000" }, { "shading", "off" },
    { "quantiles", "auto" }, { "density", "1" }, { "shift", "0" },         { "phase", "0" },
};
#define UNSAID_BY_A_PALETTE 2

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

/* A line is red, green and blue, and the rest of it is a comment. `rest` is the end of `whole`. */
static bool read_lines(struct text whole, struct text rest, const char *kind, struct args *into,
                       struct error *error)
{
    uint8_t levels[PALETTE_MOST_COLOURS][3];
    size_t count = 0;
    for (; skip_to_content(&rest), !text_is_empty(rest); count++) {
        if (count == PALETTE_MOST_COLOURS)
            return fail(error, STATUS_INVALID, "the %s has more than %d colours", kind,
                        PALETTE_MOST_COLOURS);
        struct text line = text_take_line(&rest), left = line;
        for (int channel = 0; channel < 3; channel++) {
            int level = take_level(&left);
            if (level < 0)
                return fail(error, STATUS_INVALID,
                            "line %zu of the %s must start with three whole numbers from 0 to 255, "
                            "not '%.*s'",
                            text_position(whole, line.at).line, kind,
                            (int)MIN(text_length(line), 40), line.at);
            levels[count][channel] = level;
        }
    }
    return location_add_palette(into, levels[0], count, error);
}

static bool read_map(struct text text, struct location *into, struct error *error)
{
    return read_lines(text, text, ".map", &into->params, error);
}

static bool take_gpl_heading(struct text *text)
{
    skip_to_content(text);
    return text_take(text, "GIMP Palette") || text_take(text, "Name:") ||
           text_take(text, "Columns:") || text_take(text, "Channels:");
}

static bool read_gpl(struct text text, struct location *into, struct error *error)
{
    struct text rest = text;
    while (take_gpl_heading(&rest))
        text_take_line(&rest);
    return read_lines(text, rest, ".gpl", &into->params, error);
}

static bool take_setting(void *context, const char *key, const char *value, struct error *error)
{
    struct location_reading *reading = context;
    kfr_note_colours(reading->ignored, key, value);
    return location_keep(&reading->kept, kfr_colour_keys, key, value, error);
}

/* Its place and its formula are not looked at, so they may be ones that we cannot draw. */
static bool read_kfp(struct text text, struct location *into, struct error *error)
{
    struct location_reading reading = { .ignored = &into->ignored };
    bool done = settings_read_lines(text, take_setting, &reading, error) &&
                kfr_read_colours(&reading.kept, into, error);
    args_free(&reading.kept);
    return done;
}

/* The name of a .ugr's entry may look like the start of any other kind. */
static location_reader *reader_of(struct text text)
{
    struct text content = text;
    skip_to_content(&content);
    if (palette_is_ugr(text))
        return palette_from_ugr;
    if (text_take(&content, "GIMP Palette"))
        return read_gpl;
    if (!text_is_empty(content) && isdigit((uint8_t)*content.at))
        return read_map;
    return settings_are_toml(text) ? palette_from_rust_fractal : read_kfp;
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
    if (!text_of_file(&text, file->file, error))
        return fail_within(error, "expected " PALETTE_KINDS ", but ");
    location_reader *read = reader_of(text);
    if (!read(text, colours, error))
        return false;
    if (!args_find(into, "palette") && !args_find(into, "waves"))
        return fail(error, STATUS_INVALID, "the file holds no colours; expected " PALETTE_KINDS);
    for (size_t i = 0; i < (read == read_kfp ? COUNT_OF(unsaid) : UNSAID_BY_A_PALETTE); i++)
        if (!args_find(into, unsaid[i][0]) && !args_add(into, unsaid[i][0], unsaid[i][1], error))
            return false;
    return true;
}

bool palette_file_read(const struct arg *file, struct location *into, struct error *error)
{
    return read_file(file, into, error) || fail_within(error, "palette-file: ");
}
