#include "formats/location/programs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/real_text.h"
#include "formula/formula.h"

#define ROUNDING 1e-5 /* a mere rotation, done in floats, leaves a stretch of up to this */
#define AND_MORE ", ..."

void ignored_add(struct ignored *ignored, const char *name)
{
    size_t length = strlen(name);
    char *at = ignored->names;
    for (; *at; at += strcspn(at, ","), at += strspn(at, ", "))
        if (*at == '.' || (strncmp(at, name, length) == 0 && strcspn(at, ",") == length))
            return;
    const char *comma = at > ignored->names ? ", " : "";
    if (at - ignored->names + strlen(comma) + length + sizeof AND_MORE <= sizeof ignored->names)
        sprintf(at, "%s%s", comma, name);
    else
        memcpy(at, AND_MORE, sizeof AND_MORE);
}

bool location_keep(struct args *kept, const struct param *table, const char *key, const char *value,
                   struct error *error)
{
    return !params_find(PARAM_TABLES(table), key) || args_find(kept, key) ||
           args_add(kept, key, value, error);
}

bool location_is(const char *value, const char *wanted)
{
    return text_notation(value) && text_notation(wanted)
               ? fabs(strtod(value, NULL) - strtod(wanted, NULL)) <= ROUNDING
               : strcmp(value, wanted) == 0;
}

void location_note_unshown(struct ignored *ignored, const struct unshown *table, const char *key,
                           const char *value)
{
    for (; table->key; table++)
        if (strcmp(key, table->key) == 0 && !location_is(value, table->neutral))
            ignored_add(ignored, table->key);
}

bool location_require(const struct args *kept, const char *const *keys, struct error *error)
{
    while (*keys && args_find(kept, *keys))
        keys++;
    return !*keys || fail(error, STATUS_INVALID, "%s is missing; is the file cut short?", *keys);
}

bool location_refuse(const char *key, const char *value, const char *meaning, struct error *error)
{
    return fail(error, STATUS_INVALID,
                "%.40s is %.80s, which asks for %s; mandeld cannot draw that", key, value, meaning);
}

bool location_refuse_kind(struct error *error)
{
    return fail(error, STATUS_INVALID,
                "the file is of no kind that mandeld reads: " LOCATION_KINDS);
}

bool location_add_palette(struct args *into, const uint8_t *levels, size_t colours,
                          struct error *error)
{
    char text[PALETTE_MOST_COLOURS * sizeof ",rrggbb"], *end = text;
    for (; colours; colours--, levels += 3)
        end += sprintf(end, ",%02x%02x%02x", levels[0], levels[1], levels[2]);
    return end == text || args_add(into, "palette", text + 1, error);
}

struct real_text location_spell(double value)
{
    struct real_text real;
    real_text(real.text, value + 0, false); /* not -0 */
    return real;
}

double location_take_real(struct args *rest, const char *name)
{
    double value = strtod(args_find(rest, name)->text, NULL);
    args_remove(rest, name);
    return value;
}

static bool add_decimal(struct args *args, const char *name, const char *text, struct error *error)
{
    struct text rest = text_of_string(text);
    size_t plain = text_skip(&rest, "0123456789+-.eE");
    if (!text_is_empty(rest))
        return fail(error, STATUS_INVALID,
                    "%s must be a decimal number, but character %zu of '%.40s' is %s", name,
                    plain + 1, text, text_name_character(rest).text);
    if (!text_notation(text))
        return fail(error, STATUS_INVALID, "%s must be a decimal number, not '%.40s'", name, text);
    return args_add(args, name, text, error);
}

static bool add_stretch(struct args *args, const struct place *place, struct error *error)
{
    char text[2 * sizeof(struct real_text)];
    snprintf(text, sizeof text, "%.15g,%.15g", exp2(place->stretch_octaves),
             place->stretch_angle + 0);
    return fabs(place->stretch_octaves) <= ROUNDING || args_add(args, "stretch", text, error);
}

static bool add_formula(struct args *args, const struct place *place, struct error *error)
{
    char text[FORMULA_TEXT_BYTES];
    formula_print(&place->formula, text);
    return formula_is_quadratic(&place->formula) || args_add(args, "formula", text, error);
}

bool location_add_place(struct args *args, const struct place *place, struct error *error)
{
    return add_decimal(args, "re", place->re, error) && add_decimal(args, "im", place->im, error) &&
           add_decimal(args, "zoom", place->zoom, error) &&
           (!place->iterations ||
            args_set_number(args, "iterations", (double)place->iterations, error)) &&
           args_set_number(args, "rotate", place->rotate, error) &&
           args_add(args, "flip", place->flip ? "on" : "off", error) &&
           (!place->is_exponential || args_add(args, "projection", "exponential", error)) &&
           add_stretch(args, place, error) && add_formula(args, place, error);
}
