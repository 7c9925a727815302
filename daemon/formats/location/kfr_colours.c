/* Kalles Fraktaler's colours. Its place in the palette is method(iterations) / IterDiv +
 * ColorOffset. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/location/kfr.h"

#define PALETTE_STEPS 1024 /* the colours are spread over these, and ColorOffset counts them */

enum { METHOD_LINEAR, METHOD_SQUARE_ROOT, METHOD_STRETCHED = 4 };

struct colours {
    const char *list;
    uint64_t method, offset;
    double divisor;
    bool smooth, flat, slopes;
};

#define KEY(...) SETTING(struct colours, __VA_ARGS__)

const struct param kfr_colour_keys[] = {
    KEY("Colors", PARAM_TEXT, list, .fallback = ""),
    KEY("ColorMethod", PARAM_COUNT, method, .fallback = "0"),
    KEY("ColorOffset", PARAM_COUNT, offset, .fallback = "0"),
    KEY("IterDiv", PARAM_REAL, divisor, .fallback = "1"),
    KEY("Smooth", PARAM_SWITCH, smooth, .fallback = "1"),
    KEY("Flat", PARAM_SWITCH, flat, .fallback = "0"),
    KEY("Slopes", PARAM_SWITCH, slopes, .fallback = "0"),
    { 0 },
};

void kfr_note_colours(struct ignored *ignored, const char *key, const char *value)
{
    static const struct unshown unshown[] = {
        { "InteriorColor", "0,0,0," },
        { "MultiColor", "0" },
        { "ColorPhaseStrength", "0" },
        { "TextureEnabled", "0" },
        { "SmoothMethod", "0" },
        { "TriangleInequalityAverage", "0" },
        { 0 },
    };
    location_note_unshown(ignored, unshown, key, value);
    if (strcmp(key, "GLSL") == 0 && *value && !strstr(value, "return\\ KF_Colour();"))
        ignored_add(ignored, "GLSL");
}

/* The file lists blue, green and red for each colour. */
static bool add_palette(struct args *into, const char *list, struct error *error)
{
    char palette[PALETTE_STEPS * sizeof ",rrggbb"], *end = palette;
    for (int count = 0; *list; count++) {
        unsigned long colour = 0;
        for (int channel = 0; channel < 3; channel++) {
            char *after;
            unsigned long level = strtoul(list, &after, 10);
            if (after == list || level > 255 || count == PALETTE_STEPS)
                return fail(error, STATUS_INVALID,
                            "Colors must be up to %d colours, each three numbers from 0 to 255",
                            PALETTE_STEPS);
            colour |= level << 8 * channel;
            list = after + strspn(after, ", ");
        }
        end += sprintf(end, ",%06lx", colour);
    }
    return args_add(into, "palette", palette + 1, error);
}

/* We lack the other methods, and leave those to cycle=auto. */
static bool add_cycle(struct location *into, const struct colours *colours, struct error *error)
{
    if (colours->method > METHOD_SQUARE_ROOT && colours->method != METHOD_STRETCHED)
        ignored_add(&into->ignored, "ColorMethod");
    if (colours->method > METHOD_SQUARE_ROOT || colours->divisor == 0)
        return true;
    bool is_root = colours->method == METHOD_SQUARE_ROOT;
    double length = PALETTE_STEPS * colours->divisor;
    struct args *params = &into->params;
    return args_add(params, "curve", is_root ? "root" : "linear", error) &&
           location_add_real(params, "cycle", is_root ? length * length : length, error) &&
           location_add_real(params, "offset", (double)colours->offset / PALETTE_STEPS, error);
}

bool kfr_read_colours(const struct args *kept, struct location *into, struct error *error)
{
    struct colours colours;
    struct args *params = &into->params;
    return params_parse(kfr_colour_keys, kept, &colours, error) &&
           (!*colours.list ||
            (add_palette(params, colours.list, error) && add_cycle(into, &colours, error))) &&
           ((colours.smooth && !colours.flat) || args_add(params, "coloring", "bands", error)) &&
           (!colours.slopes || args_add(params, "shading", "relief", error));
}

/* Removes the parameter if it has that value. */
static bool take_choice(struct args *rest, const char *name, const char *value)
{
    const struct arg *arg = args_find(rest, name);
    bool matches = arg && strcasecmp(arg->text, value) == 0;
    if (matches)
        args_remove(rest, name);
    return matches;
}

static void put_palette(FILE *file, struct args *rest)
{
    fputs("Colors: ", file);
    for (char *list = args_find(rest, "palette")->text; *(list += strspn(list, ", #"));) {
        const char *start = list;
        unsigned long hex = strtoul(start, &list, 16);
        for (int channel = 0; channel < 3; channel++)
            fprintf(file, "%lu,",
                    list - start == 6 ? hex >> 8 * channel & 255
                                      : (hex >> 4 * channel & 15) * 0x11);
    }
    fputs("\r\n", file);
    args_remove(rest, "palette");
}

void kfr_write_colours(FILE *file, struct args *rest)
{
    put_palette(file, rest);
    int method = METHOD_STRETCHED; /* its way to fit the palette to the view */
    double length = PALETTE_STEPS;
    if (!take_choice(rest, "cycle", "auto")) {
        method = take_choice(rest, "curve", "root") ? METHOD_SQUARE_ROOT : METHOD_LINEAR;
        take_choice(rest, "curve", "linear");
        length = location_take_real(rest, "cycle");
        length = method == METHOD_SQUARE_ROOT ? sqrt(length) : length;
    }
    double offset = location_take_real(rest, "offset");
    fprintf(file, "ColorMethod: %d\r\nIterDiv: %s\r\nColorOffset: %ld\r\n", method,
            location_spell(length / PALETTE_STEPS).text,
            lround((offset - floor(offset)) * PALETTE_STEPS) % PALETTE_STEPS);
    fprintf(file, "Smooth: 1\r\nFlat: %d\r\n", take_choice(rest, "coloring", "bands"));
    fprintf(file, "Slopes: %d\r\n", take_choice(rest, "shading", "relief"));
}
