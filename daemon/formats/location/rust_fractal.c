/* rust-fractal, whose imaginary axis points down. It rotates the offset as it stands. */
#include <math.h>
#include <string.h>

#include "formats/location/programs.h"
#include "formula/formula.h"

struct settings {
    struct place place;
    const char *type;
    uint64_t width, height, power;
};

#define KEY(...) SETTING(struct settings, __VA_ARGS__)

static const struct param keys[] = {
    KEY("real", PARAM_TEXT, place.re),
    KEY("imag", PARAM_TEXT, place.im),
    KEY("zoom", PARAM_TEXT, place.zoom),
    KEY("iterations", PARAM_COUNT, place.iterations, .min = 1),
    KEY("rotate", PARAM_REAL, place.rotate, .min = -1e6, .max = 1e6),
    KEY("image_width", PARAM_COUNT, width, .min = 1),
    KEY("image_height", PARAM_COUNT, height, .min = 1),
    KEY("fractal_type", PARAM_TEXT, type, .fallback = "mandelbrot"),
    KEY("fractal_power", PARAM_COUNT, power, .fallback = "2", .min = 2, .max = FORMULA_MAX_DEGREE),
    { 0 },
};

static const struct unshown unshown[] = {
    { "palette", "" },
    { "palette_iteration_span", "" },
    { "iteration_division", "" },
    { "palette_offset", "0" },
    { "coloring_type", "" },
    { "analytic_derivative", "false" },
    { "lighting", "false" },
    { 0 },
};

bool location_is_rust_fractal_key(const char *key)
{
    return strcmp(key, "real") == 0 || strcmp(key, "imag") == 0;
}

static bool take_setting(void *context, const char *key, const char *value, struct error *error)
{
    struct location_reading *reading = context;
    if (!value)
        return true;
    location_note_unshown(reading->ignored, unshown, key, value);
    return location_keep(&reading->kept, keys, key, value, error);
}

static bool read_formula(struct settings *settings, struct error *error)
{
    const char *type = settings->type;
    bool is_ship = strcasecmp(type, "burning_ship") == 0 || strcasecmp(type, "burningship") == 0;
    if (!is_ship && strcasecmp(type, "mandelbrot") != 0)
        return location_refuse("fractal_type", type, "an unknown formula", error);
    struct formula_program *formula = &settings->place.formula;
    formula->count = 1;
    formula->steps[0] = formula_power_step(is_ship ? OP_ABS_X | OP_ABS_Y : 0, settings->power, 0);
    formula_simplify(formula);
    return true;
}

bool location_from_rust_fractal(struct text text, struct location *into, struct error *error)
{
    struct location_reading reading = { .ignored = &into->ignored };
    struct settings settings = { .place.flip = true };
    struct args *params = &into->params;
    bool done =
        settings_read_toml(text, take_setting, &reading, error) &&
        location_require(&reading.kept, PARAM_CHOICES("real", "imag", "zoom"), error) &&
        params_parse(keys, &reading.kept, &settings, error) && read_formula(&settings, error) &&
        location_add_place(params, &settings.place, error) &&
        (!settings.width || args_set_number(params, "width", (double)settings.width, error)) &&
        (!settings.height || args_set_number(params, "height", (double)settings.height, error));
    args_free(&reading.kept);
    return done;
}

/* ---- Palettes ---- */

/* One round takes `span` iterations, and the offset is in rounds. */
struct colours {
    double span, offset;
    bool is_cyclic;
};

static const struct param colour_keys[] = {
    SETTING(struct colours, "palette_iteration_span", PARAM_REAL, span, .min = 1e-12, .max = 1e30),
    SETTING(struct colours, "palette_offset", PARAM_REAL, offset, .min = -INFINITY),
    SETTING(struct colours, "palette_cyclic", PARAM_SWITCH, is_cyclic, .fallback = "true"),
    { 0 },
};

struct palette_reading {
    struct args kept;
    uint8_t levels[3 * (PALETTE_MOST_COLOURS + 1)];
    size_t count;
};

static bool take_colour_setting(void *context, const char *key, const char *value,
                                struct error *error)
{
    static const struct param level_key = { "palette", PARAM_COUNT, .max = UINT8_MAX };
    struct palette_reading *reading = context;
    uint64_t level;
    if (!value)
        return true;
    if (strcmp(key, level_key.name) != 0)
        return location_keep(&reading->kept, colour_keys, key, value, error);
    if (!param_parse(&level_key, value, &level, error))
        return false;
    if (reading->count < sizeof reading->levels)
        reading->levels[reading->count] = level;
    reading->count++;
    return true;
}

/* A ring may be closed by its first colour again. */
static bool add_palette(struct args *into, const struct palette_reading *reading,
                        struct error *error)
{
    const uint8_t *levels = reading->levels;
    size_t count = reading->count;
    if (count > 3 && count <= sizeof reading->levels && memcmp(levels, levels + count - 3, 3) == 0)
        count -= 3;
    if (count % 3 || count / 3 > PALETTE_MOST_COLOURS)
        return fail(error, STATUS_INVALID,
                    "palette must be up to %d colours, each three numbers; it has %zu numbers",
                    PALETTE_MOST_COLOURS, reading->count);
    return location_add_palette(into, levels, count / 3, error);
}

static bool add_span(struct args *into, const struct colours *colours, struct error *error)
{
    return args_add(into, "coloring", "smooth", error) &&
           args_add(into, "curve", "linear", error) && args_add(into, "density", "1", error) &&
           args_set_number(into, "cycle", colours->span, error) &&
           args_set_number(into, "offset", colours->offset, error);
}

bool palette_from_rust_fractal(struct text text, struct location *into, struct error *error)
{
    struct palette_reading reading = { 0 };
    struct colours colours = { 0 };
    struct args *params = &into->params;
    bool done = settings_read_toml(text, take_colour_setting, &reading, error) &&
                params_parse(colour_keys, &reading.kept, &colours, error) &&
                add_palette(params, &reading, error) &&
                (colours.span
                     ? add_span(params, &colours, error)
                     : !colours.offset || args_set_number(params, "offset", colours.offset, error));
    if (done && !colours.is_cyclic)
        ignored_add(&into->ignored, "palette_cyclic");
    args_free(&reading.kept);
    return done;
}
