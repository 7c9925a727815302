#include "render/inherit.h"

#include <string.h>

#include "formats/location/palette_file.h"
#include "formula/formula.h"
#include "view/view.h"

/* So that a request can change the centre and keep the span, or the other way round. */
static bool unbox(struct args *saved, const struct limits *limits, struct error *error)
{
    struct view view;
    if (!view_parse(&view, saved, limits, error))
        return false;
    args_remove(saved, "bbox");
    bool done = centre_add(saved, &view.centre, view_digits(&view), error) &&
                decimal_add(saved, "span", view.span_y, VIEW_SPAN_DIGITS, error);
    view_free(&view);
    return done;
}

/* Drops what the request overrides under another name. */
static bool make_way(struct args *saved, const struct args *args, const struct limits *limits,
                     struct error *error)
{
    const char *const *place = PARAM_CHOICES("re", "im", "span", "zoom");
    const char *const *extent = PARAM_CHOICES("span", "zoom");
    if (args_find(saved, "bbox") && args_have_any(args, place) && !unbox(saved, limits, error))
        return false;
    if (args_find(args, "bbox"))
        args_remove_all(saved, place);
    if (args_have_any(args, extent))
        args_remove_all(saved, extent);
    /* What was enough for the saved picture may make blocks of a finer one. */
    if (args_have_any(args, PARAM_CHOICES("span", "zoom", "bbox", "width", "height", "samples",
                                          "julia", "formula", "stretch")))
        args_remove(saved, "precision");
    /* It was checked for the saved place alone. */
    const struct arg *precision = args_find(saved, "precision");
    if (precision && strcmp(precision->text, "perturb32") == 0 &&
        args_have_any(args,
                      PARAM_CHOICES("re", "im", "anchor", "iterations", "formula", "stretch")))
        return args_set(saved, "precision", "fast", error);
    return true;
}

/* Whether the request changes this parameter, other than within the family of its default. */
static bool leaves_family(const struct args *saved, const struct args *args, const char *name,
                          const char *const *family)
{
    const struct arg *was = args_find(saved, name), *is = args_find(args, name);
    const char *old = was ? was->text : family[0], *new = is && is->text ? is->text : old;
    int members = 0;
    for (; *family; family++)
        members += !strcasecmp(old, *family) + !strcasecmp(new, *family);
    return members < 2 && strcasecmp(old, new) != 0;
}

static bool has_value(const struct args *args)
{
    const struct arg *value = args_find(args, "value");
    return value && value->text && strcasecmp(value->text, "off") != 0;
}

/* Drops colours that would hide the request's, or whose numbers would now mean something else. */
static void make_way_for_colours(struct args *saved, const struct args *args)
{
    if (args_have_any(args, PARAM_CHOICES("value", "coloring")) &&
        has_value(args) != has_value(saved))
        args_remove_all(saved, PARAM_CHOICES("value", "cycle", "density", "curve", "shift"));
    if (leaves_family(saved, args, "coloring", PARAM_CHOICES("smooth", "bands", "stripes")))
        args_remove_all(saved, PARAM_CHOICES("cycle", "density", "curve", "shift"));
    if (leaves_family(saved, args, "curve", PARAM_CHOICES("root", "linear")))
        args_remove_all(saved, PARAM_CHOICES("cycle", "density"));
    if (args_find(args, "cycle"))
        args_remove(saved, "density");
    if (args_find(args, "palette"))
        args_remove(saved, "waves");
    if (leaves_family(
            saved, args, "shading",
            PARAM_CHOICES("off", "distance", "relief", "distance,relief", "relief,distance")))
        args_remove(saved, "strength");
    const struct arg *quantiles = args_find(saved, "quantiles");
    if (quantiles && strchr(quantiles->text, ',') &&
        args_have_any(
            args, PARAM_CHOICES("re", "im", "span", "zoom", "bbox", "julia", "formula", "stretch")))
        args_remove(saved, "quantiles");
}

/* Drops what belonged to the saved formula, if the request has another. */
static void make_way_for_formula(struct args *saved, const struct args *args)
{
    const struct arg *was = args_find(saved, "formula"), *is = args_find(args, "formula");
    if (!is || !is->text || (was && strcasecmp(was->text, is->text) == 0))
        return;
    const struct arg *bailout = args_find(saved, "bailout");
    if (formula_find_typed(is->text) || (was && formula_find_typed(was->text)) ||
        (bailout && strcasecmp(bailout->text, "off") == 0))
        args_remove(saved, "bailout");
    args_remove_all(saved, PARAM_CHOICES("start", "converge"));
}

/* Lays a palette file's colours over those that were saved. */
static bool recolour(struct location *saved, const struct arg *palette_file, struct error *error)
{
    struct location colours = { .ignored = saved->ignored };
    bool done = palette_file_read(palette_file, &colours, error);
    for (size_t i = 0; i < colours.params.count; i++)
        args_remove(&saved->params, colours.params.items[i].name);
    if (args_find(&colours.params, "coloring"))
        args_remove(&saved->params, "value");
    done = done && args_add_all(&saved->params, &colours.params, error);
    saved->ignored = colours.ignored;
    args_free(&colours.params);
    return done;
}

bool inherit_location(struct args *merged, struct ignored *ignored, const struct args *args,
                      const struct arg *location, const struct arg *palette_file,
                      const struct limits *limits, struct error *error)
{
    if (location && !location->file)
        return fail(error, STATUS_INVALID,
                    "location must be a file: send it as the body, or with curl -F location=@FILE");
    struct location saved = { 0 };
    bool done = (!location || (location_read(location->file, &saved, error) &&
                               make_way(&saved.params, args, limits, error))) &&
                (!palette_file || recolour(&saved, palette_file, error));
    make_way_for_colours(&saved.params, args);
    make_way_for_formula(&saved.params, args);
    done = done && args_add_all(merged, args, error) && args_add_all(merged, &saved.params, error);
    *ignored = saved.ignored;
    args_free(&saved.params);
    return done;
}
