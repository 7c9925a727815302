/* What the readers and writers of each program's files share. */
#pragma once

#include "formats/location/location.h"
#include "formats/location/settings.h"
#include "params/param.h"

typedef bool location_reader(struct text, struct location *into, struct error *);

location_reader location_from_kfr, location_from_f3, location_from_rust_fractal, location_from_json;

/* Whether a key of a TOML file shows that the program wrote it. */
bool location_is_f3_key(const char *key);
bool location_is_rust_fractal_key(const char *key);

/* For the colours alone. They add no `palette` if the file has none. */
location_reader palette_from_ugr, palette_from_rust_fractal;
bool palette_is_ugr(struct text);

/* ---- Reading ---- */

/* A row of a table of settings, which params_parse puts in a field of `owner`. */
#define SETTING(owner, key, kind, field, ...)                                    \
    {                                                                            \
        .name = key, .type = kind, .offset = offsetof(owner, field), __VA_ARGS__ \
    }

/* What a reader gathers from the settings of a file. */
struct location_reading {
    struct args kept;
    struct ignored *ignored;
};

/* Keeps a setting for params_parse if the table names it. The first of a repeated key counts. */
bool location_keep(struct args *kept, const struct param *table, const char *key, const char *value,
                   struct error *);

/* A setting that mandeld cannot show, unless it has the neutral value. A table ends with a row
 * that has no key. */
struct unshown {
    const char *key, *neutral;
};

void location_note_unshown(struct ignored *, const struct unshown *table, const char *key,
                           const char *value);

/* Numbers are compared allowing for the rounding errors that the programs save. */
bool location_is(const char *value, const char *wanted);

/* Names the first of `keys`, which ends with NULL, that was not kept. */
bool location_require(const struct args *kept, const char *const *keys, struct error *);

/* Both always fail. `meaning` says what the setting asks for, such as "an unknown formula". */
bool location_refuse(const char *key, const char *value, const char *meaning, struct error *);
bool location_refuse_kind(struct error *);

bool location_add_place(struct args *, const struct place *, struct error *);

#define PALETTE_MOST_COLOURS 1024

/* Each colour is a red, a green and a blue level. With none it adds nothing. */
bool location_add_palette(struct args *, const uint8_t *levels, size_t colours, struct error *);

/* ---- Writing ---- */

struct real_text {
    char text[32];
};

/* As few digits as give the number back. */
struct real_text location_spell(double);

/* Removes a numeric parameter from a writer's `rest`, and returns it. */
double location_take_real(struct args *rest, const char *name);
