/* rust-fractal, whose imaginary axis points down. It rotates the offset as it stands. */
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

struct reading {
    struct args kept;
    struct ignored *ignored;
};

bool location_is_rust_fractal_key(const char *key)
{
    return strcmp(key, "real") == 0 || strcmp(key, "imag") == 0;
}

static bool take_setting(void *context, const char *key, const char *value, struct error *error)
{
    struct reading *reading = context;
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
    struct reading reading = { .ignored = &into->ignored };
    struct settings settings = { .place.flip = true };
    struct args *params = &into->params;
    bool done =
        settings_read_toml(text, take_setting, &reading, error) &&
        location_require(&reading.kept, PARAM_CHOICES("real", "imag", "zoom"), error) &&
        params_parse(keys, &reading.kept, &settings, error) && read_formula(&settings, error) &&
        location_add_place(params, &settings.place, error) &&
        (!settings.width || location_add_real(params, "width", (double)settings.width, error)) &&
        (!settings.height || location_add_real(params, "height", (double)settings.height, error));
    args_free(&reading.kept);
    return done;
}
