#include "render/picture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats/location/palette_file.h"
#include "formula/dynamics.h"
#include "formula/formula.h"
#include "formula/typed.h"
#include "reference/references.h"
#include "render/inherit.h"
#include "render/passes.h"
#include "view/critical.h"

#define STYLE(name) offsetof(struct style, name)
#define COLORING_NAME(coloring, name, measure, reads, cycle) name,

const struct param style_params[] = {
    { "iterations", PARAM_COUNT, STYLE(iterations), "auto", .min = 1, .automatic = true,
      .takes_start = true,
      .help = "A hard limit; auto goes on wherever that would hide something, and auto:N does so "
              "from N" },
    { "bailout", PARAM_REAL, STYLE(bailout), "256", 2, 1e6, .takes_off = true,
      .help = BAILOUT_HELP },
    { "precision", PARAM_CHOICE, STYLE(precision), "auto",
      .choices = PARAM_CHOICES("auto", "fast", "f32", "f64", "perturb", "perturb32"),
      .help = "Arithmetic; auto gets every stable pixel right, and fast 99% of them in f32" },
    { "default-precision", PARAM_CHOICE, STYLE(default_precision), "auto",
      .choices = PARAM_CHOICES("auto", "fast"),
      .help = "For when neither the request nor its location names a precision" },
    { "shortcuts", PARAM_SWITCH, STYLE(shortcuts), "on",
      .help = "Off runs every iteration of every pixel: no interior test, no skipping" },
    { "samples", PARAM_COUNT, STYLE(samples), "1", 1, 8,
      .help = "N by N samples a pixel, averaged in linear light" },
    { "coloring", PARAM_CHOICE, STYLE(coloring), "smooth",
      .choices = (const char *const[]){ EACH_COLORING(COLORING_NAME) NULL },
      .help = "Colour by smooth value, count, distance, share of the view, angles, steepness, trap "
              "or root" },
    { "shading", PARAM_CHOICE, STYLE(shading), "off",
      .choices = PARAM_CHOICES("off", "distance", "relief", "distance,relief", "slopes",
                               "relief,distance"),
      .help = "Crisp filaments, a lit landscape, both, or the slopes of Kalles Fraktaler" },
    { "palette", PARAM_TEXT, STYLE(palette), "default",
      .help = "A name, or hex colours such as 000000,ff8800" },
    { "cycle", PARAM_REAL, STYLE(cycle), "auto", 1e-12, 1e30, .automatic = true,
      .help = "Iterations in the palette's first round; auto fits the view" },
    { "offset", PARAM_REAL, STYLE(offset), "0", .min = -INFINITY,
      .help = "Where the palette starts, in rounds" },
    { "curve", PARAM_CHOICE, STYLE(curve), "root", .choices = PARAM_CHOICES(CURVE_NAMES),
      .help =
          "Rounds of the palette are equal on a line, and each longer than the last on others" },
    { 0 },
};

struct framing {
    const struct arg *location, *palette_file;
    const char *crop;
};

const struct param picture_params[] = {
    { "location", PARAM_FILE, offsetof(struct framing, location),
      .help = "A .kfr, a .f3.toml, or mandeld's picture or JSON, to start from; other parameters "
              "override it" },
    { "palette-file", PARAM_FILE, offsetof(struct framing, palette_file),
      .help = "For its colours alone: " PALETTE_KINDS "; other parameters override it" },
    { "crop", PARAM_TEXT, offsetof(struct framing, crop),
      .help = "x,y,w,h: only these pixels, exactly as they are in the whole image" },
    { 0 },
};

static bool parse_crop(struct picture *picture, const char *text, struct error *error)
{
    uint32_t width = picture->view.width, height = picture->view.height;
    unsigned long parts[4] = { 0, 0, width, height };
    const char *at = text;
    for (int i = 0; text && i < 4; i++) {
        char *end;
        parts[i] = strtoul(at, &end, 10);
        if (end == at || *end != (i < 3 ? ',' : '\0') || parts[i] > UINT32_MAX)
            return fail(error, STATUS_INVALID,
                        "crop must be four whole numbers, x,y,w,h; not '%.64s'", text);
        at = end + 1;
    }
    if (!parts[2] || !parts[3] || parts[0] + parts[2] > width || parts[1] + parts[3] > height)
        return fail(error, STATUS_INVALID,
                    "crop=%.64s must hold a pixel or more, all within the %u by %u image", text,
                    width, height);
    picture->crop = (struct region){ parts[0], parts[1], parts[2], parts[3] };
    return true;
}

static bool check_limits(const struct picture *picture, const struct limits *limits,
                         struct error *error)
{
    uint64_t pixels = (uint64_t)picture->crop.width * picture->crop.height;
    if (pixels > limits->max_pixels)
        return fail(error, STATUS_LIMIT,
                    "width times height is %" PRIu64 " pixels; max-pixels is %" PRIu64, pixels,
                    limits->max_pixels);
    return picture->style.iterations <= limits->max_iterations ||
           fail(error, STATUS_LIMIT, "iterations is %" PRIu64 "; max-iterations is %" PRIu64,
                picture->style.iterations, limits->max_iterations);
}

/* The formula follows whatever `trap` is in the args, on slower kernels. So they have one exactly
 * if the look reads it. */
static bool settle_trap(struct picture *picture, struct error *error)
{
    const char **trap = &picture->style.look.trap_text;
    if (*trap && !formula_check_trap(*trap, error))
        return false;
    bool is_read = look_reads_trap(&picture->style);
    if (is_read && *trap && strcasecmp(*trap, "off") != 0)
        return true;
    *trap = is_read ? "z" : NULL;
    args_remove(&picture->args, "trap");
    return !is_read || args_add(&picture->args, "trap", *trap, error);
}

bool picture_parse(struct picture *picture, const struct args *args, const struct limits *limits,
                   struct error *error)
{
    *picture = (struct picture){ .median = NAN };
    struct framing framing = { 0 };
    if (!params_parse(picture_params, args, &framing, error) ||
        !inherit_location(&picture->args, &picture->ignored, args, framing.location,
                          framing.palette_file, limits, error) ||
        !params_parse(style_params, &picture->args, &picture->style, error) ||
        !look_parse(&picture->style, &picture->args, error) || !settle_trap(picture, error) ||
        !view_parse(&picture->view, &picture->args, limits, error)) {
        args_free(&picture->args);
        return false;
    }
    bool parsed = parse_crop(picture, framing.crop, error) &&
                  check_limits(picture, limits, error) &&
                  (picture->colour_tables = look_tables(&picture->style, error));
    picture->style.bailout =
        formula_bailout(picture->view.typed, &picture->args, picture->style.bailout);
    if (!args_find(&picture->args, "precision"))
        picture->style.precision = picture->style.default_precision;
    const struct arg *iterations = args_find(&picture->args, "iterations");
    if (parsed && (!iterations || param_is_auto(iterations->text)))
        picture->style.most_iterations = limits->max_iterations;
    if (!parsed)
        picture_free(picture);
    return parsed;
}

void picture_free(struct picture *picture)
{
    blob_release(picture->colour_tables);
    view_free(&picture->view);
    args_free(&picture->args);
}

struct picture picture_on_grid(const struct picture *picture, uint32_t columns, uint32_t rows)
{
    struct picture grid = *picture;
    grid.view.width = columns;
    grid.view.height = rows;
    grid.crop = (struct region){ 0, 0, columns, rows };
    grid.style.samples = 1;
    grid.style.look.jitter = false;
    return grid;
}

/* In a Julia set, whole regions outlast the first limit only if the orbit of 0 escapes late. */
enum precision picture_precision_needed(const struct picture *picture)
{
    const struct style *style = &picture->style;
    const struct view *view = &picture->view;
    enum precision first = precision_needed(view, style->samples, style->iterations);
    if (!view->is_julia || !style->most_iterations || view->typed)
        return first;
    enum precision later = precision_needed(
        view, style->samples, passes_least_ceiling(style->iterations, style->most_iterations));
    return later != first && critical_count(view) ? later : first;
}

enum precision picture_precision(const struct picture *picture)
{
    const struct style *style = &picture->style;
    const struct view *view = &picture->view;
    enum precision precision = style->precision;
    if (precision == PRECISION_AUTO || precision == PRECISION_FAST)
        precision = picture_precision_needed(picture);
    if (!precision_f32_has_range(view, style->bailout))
        return precision == PRECISION_F32         ? PRECISION_F64
               : precision == PRECISION_PERTURB32 ? PRECISION_PERTURB
                                                  : precision;
    bool tries_f32 =
        style->precision == PRECISION_FAST && precision != PRECISION_F32 && !view_is_far_out(view);
    return tries_f32 ? PRECISION_PERTURB32 : precision;
}

struct scene picture_scene(const struct picture *picture, enum product product)
{
    const struct view *view = &picture->view;
    const struct style *style = &picture->style;
    enum precision precision = picture_precision(picture);
    struct variant variant = precision_variant(view, precision);
    uint32_t samples = style->samples;
    struct scene scene = {
        .camera = view_camera(view, view->width * samples, view->height * samples,
                              variant.method == METHOD_PERTURBATION),
        .iteration = { .variant = variant,
                       .limit = style->iterations,
                       .ceiling =
                           style->most_iterations ? passes_highest_count(picture, product) : 0,
                       .bailout_squared = style->bailout * style->bailout,
                       .shortcuts = style->shortcuts,
                       .wants_derivative = product == PRODUCT_DISTANCE,
                       .is_julia = view->is_julia,
                       .julia_x = mpfr_get_d(view->julia.re, MPFR_RNDN),
                       .julia_y = mpfr_get_d(view->julia.im, MPFR_RNDN),
                       .formula = view->formula,
                       .smoothing = formula_smoothing(&view->formula) },
        .product = product,
        .samples = samples,
    };
    scene.camera.jitters = style->look.jitter;
    if (product_has_colour(product)) {
        struct look look = look_of(picture, product);
        scene.iteration.wants_derivative = look_wants_derivative(&look);
    }
    return scene;
}
