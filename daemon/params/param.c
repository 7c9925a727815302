/* Parsing a parameter's text into its field, and the reverse. */
#include "params/param.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/real_text.h"

struct unit {
    const char *suffix;
    double size;
};

static const struct unit no_units[] = { { "", 1 }, { 0 } };
static const struct unit byte_units[] = {
    { "", 1 }, { "K", KIB }, { "M", MIB }, { "G", GIB }, { "T", KIB *GIB }, { 0 },
};
static const struct unit time_units[] = {
    { "", 1 }, { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 }, { 0 },
};

static const struct {
    const char *description;
    const struct unit *units;
    bool whole;
} number_types[] = {
    [PARAM_COUNT] = { "a whole number", no_units, true },
    [PARAM_BYTES] = { "a size in bytes, such as 512M or 4G,", byte_units, true },
    [PARAM_REAL] = { "a number", no_units, false },
    [PARAM_SECONDS] = { "a time in seconds, such as 90, 30m or 7d,", time_units, false },
};

/* NaN unless it is a decimal number with one of the units. Long, to hold every uint64_t. */
static long double read_number(const char *text, const struct unit *units)
{
    char digits[128], *suffix;
    text += strspn(text, " ");
    if (!memccpy(digits, text, '\0', sizeof digits) || strpbrk(text, "xX"))
        return NAN;
    char *lost_plus = strcasestr(digits, "e "); /* 1e+30 typed into a URL */
    if (lost_plus)
        lost_plus[1] = '+';
    long double value = strtold(digits, &suffix);
    for (; suffix != digits && units->suffix; units++)
        if (strcasecmp(suffix, units->suffix) == 0)
            return value * units->size;
    return NAN;
}

static bool refuse_number(const struct param *param, const char *text, struct error *error)
{
    char range[96] = "";
    if (param->max != 0)
        snprintf(range, sizeof range, " from %.16g to %.16g", param->min, param->max);
    else if (isfinite(param->min))
        snprintf(range, sizeof range, " from %.16g up", param->min);
    return fail(error, STATUS_INVALID, "%s must be %s%s%s, not '%.64s'", param->name,
                param->takes_start ? "auto, auto:N or "
                : param->automatic ? "auto or "
                : param->takes_off ? "off or "
                                   : "",
                number_types[param->type].description, range, text);
}

bool param_is_auto(const char *text)
{
    return strcmp(text, "auto") == 0 || strncmp(text, "auto:", strlen("auto:")) == 0;
}

static bool parse_number(const struct param *param, const char *text, void *field,
                         struct error *error)
{
    bool whole = number_types[param->type].whole;
    long double value = 0;
    if (param->takes_off && strcasecmp(text, "off") == 0) {
        value = INFINITY;
    } else if (!param->automatic || strcmp(text, "auto") != 0) {
        size_t prefix = param->takes_start && param_is_auto(text) ? strlen("auto:") : 0;
        value = read_number(text + prefix, number_types[param->type].units);
        if (param->type == PARAM_BYTES)
            value = floorl(value);
        double rounded = (double)value;
        if (!isfinite(rounded) || rounded < param->min || (param->max && rounded > param->max) ||
            (whole && (value != floorl(value) || value < 0 || value > UINT64_MAX)))
            return refuse_number(param, text, error);
    }
    if (whole)
        *(uint64_t *)field = (uint64_t)value;
    else
        *(double *)field = (double)value;
    return true;
}

static int index_of(const char *const *words, const char *text)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

static int read_switch(const char *text)
{
    int index = index_of(PARAM_CHOICES("off", "on", "false", "true", "0", "1"), text);
    return index < 0 ? -1 : index % 2;
}

static bool parse_choice(const struct param *param, const char *text, int *field,
                         struct error *error)
{
    int index = index_of(param->choices, text);
    if (index < 0 && read_switch(text) >= 0) /* `on` and `off` keep their other spellings */
        index = index_of(param->choices, read_switch(text) ? "on" : "off");
    if (index >= 0) {
        *field = index;
        return true;
    }
    error_set(error, STATUS_INVALID, "not '%.64s'", text);
    int count = 0;
    while (param->choices[count])
        count++;
    while (count--)
        error_prefix(error, "%s%s", param->choices[count], param->choices[count + 1] ? ", " : "; ");
    return fail_within(error, "%s must be one of ", param->name);
}

bool param_parse(const struct param *param, const char *text, void *target, struct error *error)
{
    void *field = (char *)target + param->offset;
    switch (param->type) {
    case PARAM_SWITCH:
        if (read_switch(text) < 0)
            return fail(error, STATUS_INVALID, "%s must be on or off, not '%.64s'", param->name,
                        text);
        *(bool *)field = read_switch(text);
        return true;
    case PARAM_CHOICE:
        return parse_choice(param, text, field, error);
    case PARAM_TEXT:
        *(const char **)field = text;
        return true;
    case PARAM_FILE:
        return fail(error, STATUS_INVALID, "%s must be a file", param->name);
    default:
        return parse_number(param, text, field, error);
    }
}

static bool parse_arg(const struct param *param, const struct arg *arg, void *target,
                      struct error *error)
{
    if (!arg && param->required)
        return fail(error, STATUS_INVALID, "%s is missing: %s", param->name, param->help);
    if (!arg)
        return !param->fallback || param_parse(param, param->fallback, target, error);
    if (param->type == PARAM_FILE) {
        *(const struct arg **)((char *)target + param->offset) = arg;
        return true;
    }
    if (!arg->text)
        return fail(error, STATUS_INVALID, "%s must be text, not a file or a list", param->name);
    return param_parse(param, arg->text, target, error);
}

bool params_parse(const struct param *table, const struct args *args, void *target,
                  struct error *error)
{
    for (const struct param *param = table; param->name; param++)
        if (!parse_arg(param, args_find(args, param->name), target, error))
            return false;
    return true;
}

/* The shortest digits may lie so near the next double that reading them by way of a long double
 * gives that one. Seventeen never do. */
static void spell_real(char digits[REAL_TEXT_MAX + 1], double value)
{
    real_text(digits, value, false);
    if ((double)strtold(digits, NULL) != value)
        sprintf(digits, "%.17g", value);
}

static const char *text_of_field(const struct param *param, const void *field,
                                 char digits[REAL_TEXT_MAX + 1])
{
    switch (param->type) {
    case PARAM_SWITCH:
        return *(const bool *)field ? "on" : "off";
    case PARAM_CHOICE:
        return param->choices[*(const int *)field];
    case PARAM_TEXT:
        return *(const char *const *)field;
    case PARAM_FILE:
        return NULL;
    default:
        if (param->takes_off && isinf(*(const double *)field))
            return "off";
        if (number_types[param->type].whole)
            sprintf(digits, "%" PRIu64, *(const uint64_t *)field);
        else
            spell_real(digits, *(const double *)field);
        return param->automatic && strcmp(digits, "0") == 0 ? "auto" : digits;
    }
}

/* Whether the text parses to what the field holds. */
static bool still_means(const struct param *param, const char *text, const void *field)
{
    struct param alone = *param;
    alone.offset = 0;
    uint64_t parsed = 0;
    size_t size = param->type == PARAM_SWITCH   ? sizeof(bool)
                  : param->type == PARAM_CHOICE ? sizeof(int)
                                                : sizeof parsed;
    return text && param->type != PARAM_TEXT &&
           param_parse(&alone, text, &parsed, &(struct error){ 0 }) &&
           memcmp(&parsed, field, size) == 0;
}

bool params_describe(struct args *args, const struct param *table, const void *source,
                     const struct args *given, struct error *error)
{
    for (const struct param *param = table; param->name; param++) {
        char digits[REAL_TEXT_MAX + 1];
        const void *field = (const char *)source + param->offset;
        const struct arg *arg = args_find(given, param->name);
        const char *text = arg && still_means(param, arg->text, field)
                               ? arg->text
                               : text_of_field(param, field, digits);
        if (text && !args_find(args, param->name) && !args_add(args, param->name, text, error))
            return false;
    }
    return true;
}
