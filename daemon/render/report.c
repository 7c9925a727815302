#include "render/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/real_text.h"
#include "formula/formula.h"
#include "formula/typed.h"

bool picture_describe(struct args *args, const struct picture *picture, struct task *task,
                      struct error *error)
{
    struct style style = picture->style;
    style.precision = picture_precision(picture);
    char first_limit[32], quantiles[QUANTILES_TEXT_BYTES];
    snprintf(first_limit, sizeof first_limit, "auto:%" PRIu64, style.iterations);
    if (style.coloring != COLORING_HISTOGRAM)
        style.look.quantiles_text = "auto";
    else if (style.look.quantiles.is_known)
        style.look.quantiles_text = quantiles_print(quantiles, &style.look.quantiles);
    const struct arg *crop = args_find(&picture->args, "crop");
    bool done = view_describe(args, &picture->view, &picture->args, task, error) &&
                (!style.most_iterations || args_add(args, "iterations", first_limit, error)) &&
                params_describe(args, style_params, &style, &picture->args, error) &&
                params_describe(args, look_params, &style.look, &picture->args, error) &&
                (!crop || args_add_copy(args, crop, error));
    args_remove(args, "default-precision"); /* `precision` has settled it */
    return done;
}

/* So that a plain picture's query stays short, these are left out at their defaults. */
static bool goes_unsaid(const struct arg *arg, const struct picture *picture)
{
    if (same_name(arg->name, "formula"))
        return formula_is_quadratic(&picture->view.formula);
    if (same_name(arg->name, "stretch"))
        return picture->view.stretch.octaves == 0 && !args_find(&picture->args, arg->name);
    if (same_name(arg->name, "projection"))
        return !args_find(&picture->args, arg->name);
    const struct param *param = params_find(PARAM_TABLES(look_params), arg->name);
    return param && param->fallback && strcmp(arg->text, param->fallback) == 0;
}

/* An expression keeps its pluses, and opcodes their spaces. Any other value means the same without
 * the characters that would need escaping. */
static char *put_pair(char *end, const struct arg *arg)
{
    bool has_opcodes = same_name(arg->name, "formula") && !formula_is_expression(arg->text);
    bool is_expression = is_among(arg->name, PARAM_CHOICES("formula", "start", "trap", "value"));
    end = stpcpy(stpcpy(end, arg->name), "=");
    for (const char *at = arg->text; *at; at++)
        if (*at == '+' ? is_expression : *at == ' ' && has_opcodes)
            end = stpcpy(end, *at == '+' ? "%2B" : "+");
        else if (!(*at == '+' || *at == '#' || isspace((uint8_t)*at)))
            *end++ = *at;
    return stpcpy(end, "&");
}

char *report_query(const struct picture *picture, const struct args *described, struct error *error)
{
    size_t size = 1;
    for (size_t i = 0; i < described->count; i++)
        size += strlen(described->items[i].name) + strlen("=&") +
                strlen("%2B") * strlen(described->items[i].text);
    char *query = malloc(size), *end = query;
    if (!query) {
        (void)fail_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < described->count; i++)
        if (!goes_unsaid(&described->items[i], picture))
            end = put_pair(end, &described->items[i]);
    end[-1] = '\0';
    return query;
}

const char *const report_header_names[] = { "Mandeld-Render", "Mandeld-Probe", RESULT_IGNORED,
                                            NULL };

void report_headers(struct result_info *info, const struct picture *picture)
{
    const struct param *precision = params_find(PARAM_TABLES(style_params), "precision");
    char *value = info->headers[0].value, text[STRETCH_TEXT_BYTES];
    info->headers[0].name = "Mandeld-Render";
    value += sprintf(value, "iterations=%" PRIu64 ", precision=%s", picture->style.iterations,
                     precision->choices[picture_precision(picture)]);

    /* A decimal of RFC 8941 has at most three places, so a finer cycle is a string. */
    double cycle = picture->style.cycle;
    const char *quote = cycle < 1e12 && round(cycle * 1000) / 1000 == cycle ? "" : "\"";
    if (cycle) { /* an array has no colours, so it is not probed for one alone */
        real_text(text, cycle, false);
        value += sprintf(value, ", cycle=%s%s%s", quote, text, quote);
    }
    if (picture->view.stretch_is_auto) {
        stretch_print(text, picture->view.stretch);
        sprintf(value, ", stretch=\"%s\"", text);
    }
    if (!isnan(picture->median)) {
        info->headers[1].name = "Mandeld-Probe";
        sprintf(info->headers[1].value, "median=%.3f", picture->median);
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
