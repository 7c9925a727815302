/* Fraktaler 3, which leaves out whatever is at its default. */
#include <string.h>

#include "formats/location_programs.h"
#include "formats/settings.h"

struct f3 {
    const char *program;
    struct place place;
    bool reflect, vertical_flip;
    uint64_t width, height;
};

#define KEY(key, kind, field, ...)                                                   \
    {                                                                                \
        .name = key, .type = kind, .offset = offsetof(struct f3, field), __VA_ARGS__ \
    }

static const struct param keys[] = {
    KEY("program", PARAM_TEXT, program, .fallback = ""),
    KEY("location.real", PARAM_TEXT, place.re, .fallback = "0"),
    KEY("location.imag", PARAM_TEXT, place.im, .fallback = "0"),
    KEY("location.zoom", PARAM_TEXT, place.zoom, .fallback = "1"),
    KEY("bailout.iterations", PARAM_COUNT, place.iterations, .fallback = "1024", .min = 1),
    KEY("transform.rotate", PARAM_REAL, place.rotate, .min = -1e6, .max = 1e6),
    KEY("transform.reflect", PARAM_SWITCH, reflect, .fallback = "false"),
    KEY("transform.vertical_flip", PARAM_SWITCH, vertical_flip, .fallback = "false"),
    KEY("image.width", PARAM_COUNT, width, .fallback = "1024", .min = 1),
    KEY("image.height", PARAM_COUNT, height, .fallback = "576", .min = 1),
    { 0 },
};

/* A hybrid is an array of formulas, so these keys can come several times. */
static bool is_plain_formula(const char *key, const char *value)
{
    if (strcmp(key, "formula.power") == 0)
        return strcmp(value, "2") == 0;
    if (strcmp(key, "formula.opcodes") == 0)
        return !*value || strcmp(value, "sqr add") == 0 || strcmp(value, "store mul add") == 0;
    return strcmp(value, "false") == 0 || strcmp(value, "Mandelbrot") == 0;
}

static bool take_setting(void *kept, const char *key, const char *value, struct error *error)
{
    if (strncmp(key, "formula", strlen("formula")) == 0 && !is_plain_formula(key, value))
        return location_refuse(key, value, "another formula", error);
    if (strcmp(key, "transform.stretch_amount") == 0 && location_is_not(value, 0))
        return location_refuse(key, value, "a stretched view", error);
    if (strcmp(key, "transform.exponential_map") == 0 && strcmp(value, "false") != 0)
        return location_refuse(key, value, "an exponential map", error);

    char plain[32], *end = plain; /* TOML may write 1_000_000 */
    if (strchr(value, '_') && strlen(value) < sizeof plain) {
        for (; *value; value++)
            if (*value != '_')
                *end++ = *value;
        *end = '\0';
        value = plain;
    }
    return location_keep(kept, keys, key, value, error);
}

static bool translate(struct f3 *f3, bool has_size, struct args *into, struct error *error)
{
    /* It reflects after rotating, but vertical_flip only turns the finished picture over. */
    f3->place.flip = f3->reflect != f3->vertical_flip;
    if (f3->reflect)
        f3->place.rotate = -f3->place.rotate;

    return location_add_place(into, &f3->place, error) &&
           (!has_size || (location_add_real(into, "width", (double)f3->width, error) &&
                          location_add_real(into, "height", (double)f3->height, error)));
}

bool location_from_f3(struct text text, struct args *into, struct error *error)
{
    struct args kept = { 0 };
    struct f3 f3 = { 0 };
    bool done = settings_read_toml(text, take_setting, &kept, error) &&
                location_check_kept(&kept, error) && params_parse(keys, &kept, &f3, error);
    bool has_size = args_find(&kept, "image.width") || args_find(&kept, "image.height");
    done = done && translate(&f3, has_size, into, error);
    args_free(&kept);
    return done;
}
