/* Finding parameters by name, and listing them. */
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "params/param.h"

#define LONGEST_NAME 40
#define SHORTEST_ABBREVIATION 3

bool is_among(const char *name, const char *const *names)
{
    while (names && *names && !same_name(*names, name))
        names++;
    return names && *names;
}

const struct param *params_find(const struct param *const *tables, const char *name)
{
    for (; *tables; tables++)
        for (const struct param *param = *tables; param->name; param++)
            if (same_name(param->name, name))
                return param;
    return NULL;
}

static char plain(char typed)
{
    return (char)(typed == '_' ? '-' : tolower((uint8_t)typed));
}

/* Letters added, dropped, replaced or swapped with a neighbour (Damerau, 1964). */
static int count_edits(const char *typed, int typed_length, const char *name, int name_length)
{
    int edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= typed_length; i++) {
        for (int j = 0; j <= name_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int fewest = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            fewest = MIN(fewest, edits[i - 1][j - 1] + (plain(typed[i - 1]) != name[j - 1]));
            if (i > 1 && j > 1 && plain(typed[i - 1]) == name[j - 2] &&
                plain(typed[i - 2]) == name[j - 1])
                fewest = MIN(fewest, edits[i - 2][j - 2] + 1);
            edits[i][j] = fewest;
        }
    }
    return edits[typed_length][name_length];
}

/* The edits, doubled so that a common beginning can break ties; or INT_MAX unless it is a near
 * miss, which abbreviates the name or has at most one letter in three wrong. */
static int unlikeness(const char *typed, const char *name)
{
    int typed_length = (int)strnlen(typed, LONGEST_NAME),
        name_length = (int)strnlen(name, LONGEST_NAME);
    int edits = count_edits(typed, typed_length, name, name_length);
    if (typed_length >= SHORTEST_ABBREVIATION && strncasecmp(typed, name, typed_length) == 0)
        edits = MIN(edits, 1);
    if (3 * edits > MAX(typed_length, name_length))
        return INT_MAX;
    return 2 * edits - (plain(*typed) == *name);
}

bool params_check_name(const struct param *const *tables, const char *name, struct error *error)
{
    if (params_find(tables, name))
        return true;
    if (!*tables)
        return fail(error, STATUS_INVALID, "unknown parameter '%.64s'; none is taken here", name);
    const char *nearest = NULL;
    for (int least = INT_MAX; *tables; tables++) {
        for (const struct param *param = *tables; param->name; param++) {
            int distance = unlikeness(name, param->name);
            if (distance < least) {
                least = distance;
                nearest = param->name;
            }
        }
    }
    if (!nearest)
        return fail(
            error, STATUS_INVALID,
            "unknown parameter '%.64s'; --help and /v1/openapi.json list those that there are",
            name);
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
