/* Kalles Fraktaler 2. Any key may be missing. */
#include <stdlib.h>
#include <string.h>

#include "formats/location_programs.h"
#include "formats/settings.h"

#define PALETTE_STEPS 1024 /* the colours are spread over these, and ColorOffset counts them */
#define PLAIN_HYBRID "0/1|0,0,0,0,2,1,0;0,0,0,0,0,0,0;0"

enum { METHOD_LINEAR, METHOD_SQUARE_ROOT };

struct kfr {
    struct place place;
    bool imag_points_up, use_hybrid;
    const char *hybrid;

    const char *colours;
    uint64_t method, offset;
    double divisor;
    bool smooth, flat, slopes;
};

#define KEY(key, kind, field, ...)                                                    \
    {                                                                                 \
        .name = key, .type = kind, .offset = offsetof(struct kfr, field), __VA_ARGS__ \
    }

static const struct param keys[] = {
    KEY("Re", PARAM_TEXT, place.re, .fallback = "0"),
    KEY("Im", PARAM_TEXT, place.im, .fallback = "0"),
    KEY("Zoom", PARAM_TEXT, place.zoom, .fallback = "1"),
    KEY("Iterations", PARAM_COUNT, place.iterations, .min = 1),
    KEY("RotateAngle", PARAM_REAL, place.rotate, .min = -1e6, .max = 1e6),
    KEY("ImagPointsUp", PARAM_SWITCH, imag_points_up, .fallback = "0"),
    KEY("UseHybridFormula", PARAM_SWITCH, use_hybrid, .fallback = "0"),
    KEY("HybridFormula", PARAM_TEXT, hybrid, .fallback = PLAIN_HYBRID),
    KEY("Colors", PARAM_TEXT, colours, .fallback = ""),
    KEY("ColorMethod", PARAM_COUNT, method, .fallback = "0"),
    KEY("ColorOffset", PARAM_COUNT, offset, .fallback = "0"),
    KEY("IterDiv", PARAM_REAL, divisor, .fallback = "1"),
    KEY("Smooth", PARAM_SWITCH, smooth, .fallback = "1"),
    KEY("Flat", PARAM_SWITCH, flat, .fallback = "0"),
    KEY("Slopes", PARAM_SWITCH, slopes, .fallback = "0"),
    { 0 },
};

static const struct {
    const char *key;
    double value;
    const char *otherwise;
} requirements[] = {
    { "FractalType", 0, "another formula" },    { "Power", 2, "another power" },
    { "SeedR", 0, "another start for z" },      { "SeedI", 0, "another start for z" },
    { "StretchAmount", 0, "a stretched view" },
};

static const char *formula_name(const char *fractal_type)
{
    static const char *const names[] = { "the Burning Ship", "the Buffalo", "the Celtic",
                                         "the Mandelbar" };
    unsigned long index = strtoul(fractal_type, NULL, 10) - 1;
    return index < COUNT_OF(names) ? names[index] : "another formula";
}

static bool take_setting(void *kept, const char *key, const char *value, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(requirements); i++) {
        if (strcmp(key, requirements[i].key) == 0 && location_is_not(value, requirements[i].value))
            return location_refuse(key, value, i ? requirements[i].otherwise : formula_name(value),
                                   error);
    }
    return location_keep(kept, keys, key, value, error);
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

/* Its place in the palette is method(iterations) / IterDiv + ColorOffset. We lack the other
 * methods, and leave those to cycle=auto. */
static bool add_cycle(struct args *into, const struct kfr *kfr, struct error *error)
{
    if (kfr->method > METHOD_SQUARE_ROOT || kfr->divisor == 0)
        return true;
    bool is_root = kfr->method == METHOD_SQUARE_ROOT;
    double length = PALETTE_STEPS * kfr->divisor;
    return args_add(into, "curve", is_root ? "root" : "linear", error) &&
           location_add_real(into, "cycle", is_root ? length * length : length, error) &&
           location_add_real(into, "offset", (double)kfr->offset / PALETTE_STEPS, error);
}

static bool translate(struct kfr *kfr, struct args *into, struct error *error)
{
    if (kfr->use_hybrid && strcmp(kfr->hybrid, PLAIN_HYBRID) != 0)
        return location_refuse("HybridFormula", kfr->hybrid, "another formula", error);

    /* It rotates an offset whose y points down, and mirrors the result for ImagPointsUp. */
    kfr->place.flip = !kfr->imag_points_up;
    if (kfr->imag_points_up)
        kfr->place.rotate = -kfr->place.rotate;

    return location_add_place(into, &kfr->place, error) &&
           (!*kfr->colours ||
            (add_palette(into, kfr->colours, error) && add_cycle(into, kfr, error))) &&
           ((kfr->smooth && !kfr->flat) || args_add(into, "coloring", "bands", error)) &&
           (!kfr->slopes || args_add(into, "shading", "relief", error));
}

bool location_from_kfr(struct text text, struct args *into, struct error *error)
{
    struct args kept = { 0 };
    struct kfr kfr = { 0 };
    bool done = settings_read_lines(text, take_setting, &kept, error) &&
                location_check_kept(&kept, error) && params_parse(keys, &kept, &kfr, error) &&
                translate(&kfr, into, error);
    args_free(&kept);
    return done;
}
