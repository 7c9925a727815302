#include "render/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formula/formula.h"

static const char *precision_name(const struct picture *picture)
{
    return params_find(PARAM_TABLES(style_params), "precision")
        ->choices[picture_precision(picture)];
}

struct number_text {
    char text[32];
};

/* As few digits as give the number back. */
static struct number_text spell(double value)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.15g", value);
    if (strtod(number.text, NULL) != value)
        snprintf(number.text, sizeof number.text, "%.17g", value);
    return number;
}

/* The value has been parsed, and means the same without the characters that would need escaping. */
static void put_pair(FILE *query, const char *name, const char *value)
{
    fprintf(query, "%s%s=", ftell(query) ? "&" : "", name);
    for (size_t length; *value; value += length + (value[length] != '\0')) {
        length = strcspn(value, "+# \t\n\v\f\r");
        fwrite(value, 1, length, query);
    }
}

static void put_table(FILE *query, const struct param *table, const struct args *args)
{
    bool has_bbox = args_find(args, "bbox"), has_zoom = args_find(args, "zoom");
    for (const struct param *param = table; param->name; param++) {
        const struct arg *arg = args_find(args, param->name);
        bool is_span = strcmp(param->name, "span") == 0;
        bool is_centre = strcmp(param->name, "re") == 0 || strcmp(param->name, "im") == 0;
        bool is_replaced = (has_bbox && (is_span || is_centre)) || (is_span && has_zoom);
        bool is_resolved = param->fallback && strcmp(param->fallback, "auto") == 0;
        bool is_formula = strcmp(param->name, "formula") == 0;
        bool goes_unsaid = is_replaced || strcmp(param->name, "stretch") == 0 ||
                           strcmp(param->name, "projection") == 0;
        const char *value = arg ? arg->text : goes_unsaid ? NULL : param->fallback;
        if (value && !is_resolved && !is_formula)
            put_pair(query, param->name, value);
    }
}

static void put_formula(FILE *query, const struct formula_program *formula)
{
    char text[FORMULA_TEXT_BYTES];
    if (formula_is_quadratic(formula))
        return;
    formula_print(formula, text);
    for (char *space = text; (space = strchr(space, ' '));)
        *space = '+';
    fprintf(query, "&formula=%s", text);
}

/* Only what is not as by default, so that a plain picture's query stays short. */
static void put_look(FILE *query, const struct picture *picture)
{
    for (const struct param *param = look_params; param->name; param++) {
        const struct arg *arg = args_find(&picture->args, param->name);
        if (arg && strcmp(arg->text, param->fallback) != 0 && strcmp(arg->name, "quantiles") != 0)
            put_pair(query, arg->name, arg->text);
    }
    const struct quantiles *quantiles = &picture->style.look.quantiles;
    for (uint32_t i = 0; picture->style.coloring == COLORING_HISTOGRAM && i < quantiles->count; i++)
        fprintf(query, "%s%s", i ? "," : "&quantiles=", spell(quantiles->values[i]).text);
}

char *report_query(const struct picture *picture, bool is_16_bit)
{
    char *text;
    size_t size;
    FILE *query = open_memstream(&text, &size);
    if (!query)
        return NULL;
    put_table(query, view_params, &picture->args);
    put_formula(query, &picture->view.formula);
    fprintf(query, "&iterations=%s%" PRIu64 "&precision=%s",
            picture->style.most_iterations ? "auto:" : "", picture->style.iterations,
            precision_name(picture));
    put_pair(query, "cycle", spell(picture->style.cycle).text);
    put_table(query, style_params, &picture->args);
    put_look(query, picture);
    if (is_16_bit)
        put_pair(query, "bits", "16");
    put_table(query, picture_params, &picture->args);
    bool failed = ferror(query);
    if (fclose(query) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

const char *const report_header_names[] = { "Mandeld-Render", "Mandeld-Probe", RESULT_IGNORED,
                                            NULL };

void report_headers(struct result_info *info, const struct picture *picture, double median)
{
    /* A decimal of RFC 8941 has at most three places, so a finer cycle is a string. */
    double cycle = picture->style.cycle;
    const char *quote = cycle < 1e12 && round(cycle * 1000) / 1000 == cycle ? "" : "\"";
    info->headers[0].name = "Mandeld-Render";
    char *value = info->headers[0].value;
    size_t size = sizeof info->headers[0].value;
    int length = snprintf(value, size, "iterations=%" PRIu64 ", precision=%s",
                          picture->style.iterations, precision_name(picture));
    if (cycle) /* an array has no colours, so it is not probed for one alone */
        length += snprintf(value + length, size - length, ", cycle=%s%s%s", quote,
                           spell(cycle).text, quote);
    if (picture->view.stretch_is_auto)
        snprintf(value + length, size - length, ", stretch=\"%s\"",
                 args_find(&picture->args, "stretch")->text);
    if (!isnan(median)) {
        info->headers[1].name = "Mandeld-Probe";
        snprintf(info->headers[1].value, sizeof info->headers[1].value, "median=%.3f", median);
    }
    report_ignored(info, &picture->ignored);
}

void report_ignored(struct result_info *info, const struct ignored *ignored)
{
    size_t unused = 0;
    while (info->headers[unused].name)
        unused++;
    if (*ignored->names) {
        info->headers[unused].name = RESULT_IGNORED;
        snprintf(info->headers[unused].value, sizeof info->headers->value, "%s", ignored->names);
    }
}
