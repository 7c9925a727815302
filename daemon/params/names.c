/* Finding parameters by name, and listing them. */
#include <ctype.h>
#include <string.h>

#include "params/param.h"

#define LONGEST_NAME 40

const struct param *params_find(const struct param *const *tables, const char *name)
{
    for (; *tables; tables++)
        for (const struct param *param = *tables; param->name; param++)
            if (strcmp(param->name, name) == 0)
                return param;
    return NULL;
}

/* Edits from one to the other, doubled so that a common beginning can break ties. */
static int unlikeness(const char *typed, const char *name)
{
    int length = (int)strnlen(typed, LONGEST_NAME), row[LONGEST_NAME + 1];
    for (int i = 0; i <= length; i++)
        row[i] = i;
    for (const char *letter = name; *letter; letter++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= length; i++) {
            int replaced = diagonal + (tolower((uint8_t)typed[i - 1]) != *letter);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    bool abbreviates = strncasecmp(typed, name, length) == 0;
    return 2 * (abbreviates ? MIN(row[length], 1) : row[length]) - (tolower(*typed) == *name);
}

bool params_check_name(const struct param *const *tables, const char *name, struct error *error)
{
    if (params_find(tables, name))
        return true;
    const char *nearest = NULL;
    for (; *tables; tables++)
        for (const struct param *param = *tables; param->name; param++)
            if (!nearest || unlikeness(name, param->name) < unlikeness(name, nearest))
                nearest = param->name;
    if (!nearest)
        return fail(error, STATUS_INVALID, "unknown parameter '%.64s'; none is taken here", name);
    return fail(error, STATUS_INVALID, "unknown parameter '%.64s'; did you mean '%s'?", name,
                nearest);
}

bool params_check_names(const struct param *const *tables, const struct args *args,
                        struct error *error)
{
    for (size_t i = 0; i < args->count; i++)
        if (!params_check_name(tables, args->items[i].name, error))
            return false;
    return true;
}

static void print_param(const struct param *param, FILE *out)
{
    fprintf(out, "  %-16s %s", param->name, param->help);
    for (const char *const *choice = param->choices; choice && *choice; choice++)
        fprintf(out, "%s%s%s", choice == param->choices ? " [" : "|", *choice,
                choice[1] ? "" : "]");
    if (param->fallback && *param->fallback)
        fprintf(out, " (default: %s)", param->fallback);
    fputs(param->required ? " (required)\n" : "\n", out);
}

void params_print_help(const struct param *const *tables, FILE *out)
{
    for (const struct param *const *table = tables; *table; table++)
        for (const struct param *param = *table; param->name; param++)
            if (params_find(tables, param->name) == param)
                print_param(param, out);
}
