/* Reads Kalles Fraktaler's colours, which are the same keys in a .kfr and a .kfp.
 *
 * A pixel's step in the palette is method(N + NF) / IterDiv + ColorOffset, of 1024 to the round.
 * N is one less than our count. Any key may be missing. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/location/kfr.h"

#define MOST_WAVES 30
#define UNSAID UINT64_MAX

struct colours {
    const char *list, *interior, *waves;
    uint64_t method, differences;
    double divisor, offset, phase;
    bool flat, has_waves, blends_waves, has_slopes;
    double slope_power, slope_ratio, slope_angle;
    uint64_t old_bailout, bailout;
    double custom_bailout, power;
};

#define KEY(...) SETTING(struct colours, __VA_ARGS__)

const struct param kfr_colour_keys[] = {
    KEY("Colors", PARAM_TEXT, list, .fallback = ""),
    KEY("InteriorColor", PARAM_TEXT, interior, .fallback = ""),
    KEY("ColorMethod", PARAM_COUNT, method, .fallback = "0", .max = KFR_METHODS - 1),
    KEY("Differences", PARAM_COUNT, differences, .fallback = "0", .max = KFR_STENCILS - 1),
    KEY("IterDiv", PARAM_REAL, divisor, .fallback = "1", .min = -INFINITY),
    KEY("ColorOffset", PARAM_REAL, offset, .fallback = "0", .min = -INFINITY),
    KEY("ColorPhaseStrength", PARAM_REAL, phase, .fallback = "0", .min = -1e5, .max = 1e5),
    KEY("Flat", PARAM_SWITCH, flat, .fallback = "0"),
    KEY("MultiColor", PARAM_SWITCH, has_waves, .fallback = "0"),
    KEY("BlendMC", PARAM_SWITCH, blends_waves, .fallback = "0"),
    KEY("MultiColors", PARAM_TEXT, waves, .fallback = ""),
    KEY("Slopes", PARAM_SWITCH, has_slopes, .fallback = "0"),
    KEY("SlopePower", PARAM_REAL, slope_power, .fallback = "50", .max = 1e12),
    KEY("SlopeRatio", PARAM_REAL, slope_ratio, .fallback = "50", .max = 1e4),
    KEY("SlopeAngle", PARAM_REAL, slope_angle, .fallback = "45", .min = -1e5, .max = 1e5),
    KEY("SmoothMethod", PARAM_COUNT, old_bailout, .fallback = "0"),
    KEY("BailoutRadiusPreset", PARAM_COUNT, bailout, .max = 3),
    KEY("BailoutRadiusCustom", PARAM_REAL, custom_bailout, .fallback = "2"),
    KEY("Power", PARAM_REAL, power, .fallback = "2"),
    { 0 },
};

const struct kfr_method kfr_methods[KFR_METHODS] = {
    { "smooth", CURVE_LINEAR },
    { "smooth", CURVE_ROOT },
    { "smooth", CURVE_CUBE_ROOT },
    { "smooth", CURVE_LOG, -1 }, /* ln v, where ours is ln(1 + v) */
    [KFR_STRETCHED] = { "histogram", CURVE_LINEAR },
    { "gradient", CURVE_LINEAR },
    { "gradient,smooth", CURVE_ROOT },
    { "gradient", CURVE_LOG },
    { "gradient", CURVE_ROOT },
    { "smooth", CURVE_LOG_LOG },
    { "smooth", CURVE_ATAN },
    { "smooth", CURVE_FOURTH_ROOT },
};

/* Without jitter, its two kinds of least squares come to about the diagonal and central stencils.
 */
const char *const kfr_stencils[KFR_STENCILS] = {
    "traditional", "forward", "central", "diagonal", "diagonal", "central", "laplacian", "analytic"
};

void kfr_note_colours(struct ignored *ignored, const char *key, const char *value)
{
    static const struct unshown unshown[] = {
        { "TextureEnabled", "0" },
        { "TriangleInequalityAverage", "0" },
        { "SmoothingMethod", "0" },
        { 0 },
    };
    location_note_unshown(ignored, unshown, key, value);
    if (strcmp(key, "GLSL") == 0 && *value && !strstr(value, "return\\ KF_Colour();"))
        ignored_add(ignored, "GLSL");
}

/* ---- Lists ---- */

/* Steps over three whole numbers. */
static bool take_three(const char **list, long numbers[3])
{
    for (int i = 0; i < 3; i++) {
        char *after;
        numbers[i] = strtol(*list, &after, 10);
        if (after == *list)
            return false;
        *list = after + strspn(after, ", \t");
    }
    return true;
}

/* The file lists blue, green and red for each colour. */
static bool add_colours(struct args *into, const char *name, const char *key, const char *list,
                        int most, struct error *error)
{
    char text[KFR_STEPS * sizeof ",rrggbb"], *end = text;
    for (int count = 0; *list; count++) {
        long levels[3];
        if (count == most || !take_three(&list, levels) ||
            (unsigned long)(levels[0] | levels[1] | levels[2]) > 255)
            return fail(error, STATUS_INVALID,
                        "%s must be up to %d colours, each three numbers from 0 to 255", key, most);
        end += sprintf(end, ",%02lx%02lx%02lx", levels[2], levels[1], levels[0]);
    }
    return end == text || args_add(into, name, text + 1, error);
}

static bool add_waves(struct args *into, const struct colours *colours, struct error *error)
{
    enum { PERIOD, START, TYPE };
    char text[MOST_WAVES * 24 + sizeof ",palette"], *end = text;
    const char *list = colours->waves;
    for (int count = 0; *list; count++) {
        long wave[3];
        if (count == MOST_WAVES || !take_three(&list, wave) || wave[TYPE] < 0 || wave[TYPE] > 2)
            return fail(error, STATUS_INVALID,
                        "MultiColors must be up to %d waves, each a period, a start and a type "
                        "from 0 to 2",
                        MOST_WAVES);
        end += sprintf(end, ",%c:%ld", "hsb"[wave[TYPE]], wave[PERIOD]);
    }
    sprintf(end, "%s%s", end == text ? ",b:0" : "", colours->blends_waves ? ",palette" : "");
    return args_add(into, "waves", text + 1, error);
}

/* ---- Values ---- */

static double bailout_of(const struct colours *colours)
{
    enum { HIGH, TWO, LOW, CUSTOM };
    uint64_t preset = colours->bailout != UNSAID    ? colours->bailout
                      : colours->old_bailout <= LOW ? colours->old_bailout
                                                    : HIGH;
    return preset == HIGH ? 1e4 : preset == CUSTOM ? fmax(colours->custom_bailout, 2) : 2;
}

/* NF is 1 − log_d(ln|z| / ln R) for the degree d, where our smooth value adds 1 − log_d log₂|z|.
 * So the two differ by a constant, and only bands and the phase need its own bailout R. */
static bool add_value(struct args *into, const struct colours *colours,
                      const struct kfr_method *method, struct error *error)
{
    double bailout = bailout_of(colours);
    bool is_flat = colours->flat && strcmp(method->coloring, "smooth") == 0;
    double shift = is_flat ? -1 : log(log2(bailout)) / log(fmax(colours->power, 2)) - 1;
    return args_add(into, "coloring", is_flat ? "bands" : method->coloring, error) &&
           (colours->method == KFR_STRETCHED
                ? args_add(into, "quantiles", "2", error)
                : args_set_number(into, "shift", shift + method->shift, error)) &&
           (colours->phase == 0 || args_set_number(into, "phase", colours->phase / 100, error)) &&
           (!(is_flat || colours->phase != 0) ||
            args_set_number(into, "bailout", fmin(bailout, 1e6), error));
}

/* On a line or a root, `cycle` can say how long a round is. On other curves it would overflow. */
static bool add_scale(struct args *into, const struct colours *colours,
                      const struct kfr_method *method, struct error *error)
{
    static const char *const curves[] = { CURVE_NAMES };
    double divisor = colours->divisor > 0 ? colours->divisor : 1;
    double length = divisor * (colours->method == KFR_STRETCHED ? 100 : KFR_STEPS);
    double from_median = colours->method == KFR_STRETCHED ? 50 / length : 0;
    bool is_by_cycle = method->curve <= CURVE_LINEAR;
    return args_add(into, "curve", curves[method->curve], error) &&
           args_set_number(into, "cycle", is_by_cycle ? curve_inverse(method->curve, length) : 1,
                           error) &&
           (is_by_cycle ||
            args_set_number(into, "density", curve_at(method->curve, 1) / length, error)) &&
           args_set_number(into, "offset", fmax(colours->offset, 0) / KFR_STEPS + from_median,
                           error);
}

/* SlopeAngle is where the shadows fall, clockwise from the right. */
static bool add_slopes(struct args *into, const struct colours *colours, struct error *error)
{
    return args_add(into, "shading", "slopes", error) &&
           args_set_number(into, "light", 180 - colours->slope_angle, error) &&
           args_set_number(into, "strength", colours->slope_ratio / 100, error) &&
           args_set_number(into, "slope-power", colours->slope_power, error);
}

static bool translate(const struct colours *colours, struct location *location, struct error *error)
{
    enum { LEAST_SQUARES_2X2 = 4, LEAST_SQUARES_3X3 };
    struct args *into = &location->params;
    const struct kfr_method *method = &kfr_methods[colours->method];
    bool is_coloured = *colours->list || colours->has_waves;
    bool has_gradient =
        colours->has_slopes || (is_coloured && strstr(method->coloring, "gradient"));
    if (has_gradient &&
        (colours->differences == LEAST_SQUARES_2X2 || colours->differences == LEAST_SQUARES_3X3))
        ignored_add(&location->ignored, "Differences");
    if (!is_coloured && colours->flat && !args_add(into, "coloring", "bands", error))
        return false;
    return add_colours(into, "palette", "Colors", colours->list, KFR_STEPS, error) &&
           add_colours(into, "interior", "InteriorColor", colours->interior, 1, error) &&
           (!colours->has_waves || add_waves(into, colours, error)) &&
           (!is_coloured ||
            (args_add(into, "blend", "sine", error) && add_value(into, colours, method, error) &&
             add_scale(into, colours, method, error))) &&
           (!colours->has_slopes || add_slopes(into, colours, error)) &&
           (!has_gradient ||
            args_add(into, "differences", kfr_stencils[colours->differences], error));
}

bool kfr_read_colours(const struct args *kept, struct location *into, struct error *error)
{
    struct colours colours = { .bailout = UNSAID };
    return params_parse(kfr_colour_keys, kept, &colours, error) && translate(&colours, into, error);
}
