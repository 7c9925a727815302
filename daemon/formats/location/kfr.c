/* Kalles Fraktaler 2. With g = −1 for ImagPointsUp, it maps an offset whose y points down by
 * diag(1, g)·Stretch(StretchAngle)·Rot(RotateAngle). In our order that is flip for g = 1,
 * rotate = g·RotateAngle, and a stretch along g·(StretchAngle − RotateAngle). Its exponential
 * map turns from x towards that y, and ours towards the top, so there flip is the other way. But
 * that map is one of its settings, which it does not take from a .kfr. So none is written. */
#include "formats/location/kfr.h"

#include <inttypes.h>
#include <string.h>

struct kfr {
    struct place place;
    bool imag_points_up;
};

#define KEY(...) SETTING(struct kfr, __VA_ARGS__)

/* A palette or a formula alone has none of these. */
static const struct param keys[] = {
    KEY("Re", PARAM_TEXT, place.re, .fallback = "0"),
    KEY("Im", PARAM_TEXT, place.im, .fallback = "0"),
    KEY("Zoom", PARAM_TEXT, place.zoom, .fallback = "1"),
    KEY("Iterations", PARAM_COUNT, place.iterations, .min = 1),
    KEY("RotateAngle", PARAM_REAL, place.rotate, .min = -1e6, .max = 1e6),
    KEY("StretchAmount", PARAM_REAL, place.stretch_octaves, .min = -100, .max = 100),
    KEY("StretchAngle", PARAM_REAL, place.stretch_angle, .min = -1e6, .max = 1e6),
    KEY("ImagPointsUp", PARAM_SWITCH, imag_points_up, .fallback = "0"),
    KEY("ExponentialMap", PARAM_SWITCH, place.is_exponential, .fallback = "0"),
    { 0 },
};

static const struct unshown unshown[] = {
    { "Rotate", "0" }, { "Ratio", "360" },           { "real", "1" },
    { "imag", "1" },   { "BailoutNormPreset", "1" }, { 0 },
};

static bool take_setting(void *context, const char *key, const char *value, struct error *error)
{
    struct location_reading *reading = context;
    if ((strcmp(key, "SeedR") == 0 || strcmp(key, "SeedI") == 0) && !location_is(value, "0"))
        return location_refuse(key, value, "another start for z", error);
    location_note_unshown(reading->ignored, unshown, key, value);
    kfr_note_colours(reading->ignored, key, value);
    return location_keep(&reading->kept, keys, key, value, error) &&
           location_keep(&reading->kept, kfr_formula_keys, key, value, error) &&
           location_keep(&reading->kept, kfr_colour_keys, key, value, error);
}

static bool read_place(const struct args *kept, struct args *into, struct error *error)
{
    struct kfr kfr = { 0 };
    struct place *place = &kfr.place;
    if (!kept->count)
        return location_refuse_kind(error);
    if (!params_parse(keys, kept, &kfr, error) || !kfr_read_formula(kept, &place->formula, error))
        return false;
    double g = kfr.imag_points_up ? -1 : 1;
    place->flip = kfr.imag_points_up == place->is_exponential;
    place->stretch_angle = g * (place->stretch_angle - place->rotate);
    place->rotate *= g;
    return location_add_place(into, place, error) &&
           (!args_find(kept, "Re") || location_require(kept, PARAM_CHOICES("Im", "Zoom"), error));
}

bool location_from_kfr(struct text text, struct location *into, struct error *error)
{
    struct location_reading reading = { .ignored = &into->ignored };
    bool done = settings_read_lines(text, take_setting, &reading, error) &&
                read_place(&reading.kept, &into->params, error) &&
                kfr_read_colours(&reading.kept, into, error);
    args_free(&reading.kept);
    return done;
}

void location_write_kfr(FILE *file, const struct place *place, struct args *rest)
{
    bool imag_points_up = !place->flip;
    double g = imag_points_up ? -1 : 1;
    fprintf(file, "Re: %s\r\nIm: %s\r\nZoom: %s\r\nIterations: %" PRIu64 "\r\n", place->re,
            place->im, place->zoom, place->iterations);
    fprintf(file,
            "ImagPointsUp: %d\r\nRotateAngle: %s\r\nStretchAngle: %s\r\nStretchAmount: %s\r\n",
            imag_points_up, location_spell(g * place->rotate).text,
            location_spell(g * (place->stretch_angle + place->rotate)).text,
            location_spell(place->stretch_octaves).text);
    if (kfr_write_formula(file, &place->formula))
        args_remove(rest, "formula");
    kfr_write_colours(file, formula_degree(&place->formula, 0), rest);
}
