/* A map tile is a render whose view comes from its place on the map. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formula/formula.h"
#include "render/auto.h"
#include "render/render.h"
#include "render/report.h"

#define MAP_SIDE_LOG2 2

/* Tiles take their anchor from an ancestor on every fourth level, and so share its orbit. */
#define ANCHOR_LEVELS 4

#define SLOW_CURVE_CYCLE 1 /* with curve=log, a round for each doubling of the count */

#define DIGITS_A_LEVEL 0.30103
#define SPARE_DIGITS 30
#define SPARE_BITS 128 /* hold those digits of `center` */

static const struct param address_params[] = {
    { "z", PARAM_TEXT, .required = true, .help = "The level, from 0" },
    { "x", PARAM_TEXT, .required = true, .help = "Tiles from the left" },
    { "y", PARAM_TEXT, .required = true, .help = "Tiles from the top" },
    { 0 },
};

struct map {
    const char *centre;
    uint64_t scale;
};

static const struct param map_params[] = {
    { "center", PARAM_TEXT, offsetof(struct map, centre), "-0.5,0",
      .help = "re,im: the middle of tile 0/0/0; 0,0 suits a Julia set" },
    { "scale", PARAM_COUNT, offsetof(struct map, scale), "1", 1, 2,
      .help = "2 is the same square in 512 by 512 pixels, as is Y@2x.png" },
    { 0 },
};

static const struct param julia_params[] = {
    { "julia", PARAM_TEXT, .help = "re,im: map the Julia set of this c" },
    { "formula", PARAM_TEXT, .fallback = "mandelbrot", .help = FORMULA_HELP },
    { 0 },
};

struct tile {
    unsigned long level;
    mpz_t x, y;
    struct map map;
};

static bool is_natural(const char *text)
{
    return text && *text && !text[strspn(text, "0123456789")];
}

static bool is_within(mpz_t index, const char *text, unsigned long level)
{
    return is_natural(text) && mpz_set_str(index, text, 10) == 0 &&
           (mpz_sgn(index) == 0 || mpz_sizeinbase(index, 2) <= level);
}

static const char *text_of(const struct args *args, const char *name)
{
    const struct arg *arg = args_find(args, name);
    return arg ? arg->text : NULL;
}

static bool locate(struct tile *tile, const struct call *call, struct error *error)
{
    const char *z = text_of(call->args, "z");
    if (!is_natural(z))
        return fail(error, STATUS_NOT_FOUND, "no such tile: Z must be a whole number from 0");
    tile->level = strtoul(z, NULL, 10);
    if ((double)tile->level * DIGITS_A_LEVEL + SPARE_DIGITS + 8 > (double)call->limits->max_digits)
        return fail(error, STATUS_LIMIT, "a tile at Z=%.32s needs more than max-digits, %" PRIu64,
                    z, call->limits->max_digits);
    return (is_within(tile->x, text_of(call->args, "x"), tile->level) &&
            is_within(tile->y, text_of(call->args, "y"), tile->level)) ||
           fail(error, STATUS_NOT_FOUND, "the tile is off the map: X and Y are from 0 to 2^%lu - 1",
                tile->level);
}

/* Exact: the distance from the map's middle to that of the tile's ancestor on that level. */
static void set_middle(mpfr_t middle, const mpz_t index, unsigned long from, unsigned long level)
{
    mpfr_set_z_2exp(middle, index, -(long)(from - level), MPFR_RNDN);
    mpfr_floor(middle, middle);
    mpfr_add_d(middle, middle, 0.5, MPFR_RNDN);
    mpfr_mul_2si(middle, middle, MAP_SIDE_LOG2 - (long)level, MPFR_RNDN);
    mpfr_sub_ui(middle, middle, 1 << (MAP_SIDE_LOG2 - 1), MPFR_RNDN);
}

static void set_centre(struct point *centre, const struct point *map_centre,
                       const struct tile *tile, unsigned long level)
{
    set_middle(centre->re, tile->x, tile->level, level);
    set_middle(centre->im, tile->y, tile->level, level);
    mpfr_add(centre->re, map_centre->re, centre->re, MPFR_RNDN);
    mpfr_sub(centre->im, map_centre->im, centre->im, MPFR_RNDN);
}

static bool add_view(struct args *args, const struct tile *tile, const struct limits *limits,
                     struct error *error)
{
    unsigned long level = tile->level;
    unsigned long ancestor = level < 2 ? 0 : (level - 2) / ANCHOR_LEVELS * ANCHOR_LEVELS;
    int digits = (int)((double)ancestor * DIGITS_A_LEVEL) + SPARE_DIGITS;
    const char *side = tile->map.scale == 2 ? "512" : "256";
    struct point map, centre, anchor;
    mpfr_t span;
    mpfr_inits2((mpfr_prec_t)level + SPARE_BITS, map.re, map.im, centre.re, centre.im, anchor.re,
                anchor.im, span, NULL);
    bool added = decimals_parse((mpfr_ptr[]){ map.re, map.im }, 2, tile->map.centre, "center",
                                "two numbers: re,im", limits, error);
    set_centre(&centre, &map, tile, level);
    set_centre(&anchor, &map, tile, ancestor);
    mpfr_set_ui_2exp(span, 1, MAP_SIDE_LOG2 - (long)level, MPFR_RNDN);
    added =
        added && decimals_add(args, "re", (mpfr_srcptr[]){ centre.re }, 1, digits, error) &&
        decimals_add(args, "im", (mpfr_srcptr[]){ centre.im }, 1, digits, error) &&
        decimals_add(args, "span", (mpfr_srcptr[]){ span }, 1, SPARE_DIGITS, error) &&
        decimals_add(args, "anchor", (mpfr_srcptr[]){ anchor.re, anchor.im }, 2, digits, error) &&
        args_add(args, "width", side, error) && args_add(args, "height", side, error);
    mpfr_clears(map.re, map.im, centre.re, centre.im, anchor.re, anchor.im, span, NULL);
    return added;
}

static bool add_unless_given(struct args *args, const char *name, uint64_t value,
                             struct error *error)
{
    const char *given = text_of(args, name);
    if (given && strcmp(given, "auto") == 0)
        args_remove(args, name);
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    return args_find(args, name) || args_add(args, name, text, error);
}

/* `auto` depends on the level alone, so that tiles join. */
static bool add_style(struct args *args, const struct call *call, const struct style *style,
                      uint64_t level, struct error *error)
{
    for (size_t i = 0; i < call->args->count; i++) {
        const struct arg *arg = &call->args->items[i];
        if (!params_find(PARAM_TABLES(address_params, map_params), arg->name) &&
            !args_add_copy(args, arg, error))
            return false;
    }
    uint64_t iterations = MIN(1024 + 64 * level * MIN(level, 64), call->limits->max_iterations);
    if (!add_unless_given(args, "iterations", iterations, error))
        return false;
    uint64_t cycle = style->curve <= CURVE_LINEAR ? 96 + 8 * MIN(level, 64) : SLOW_CURVE_CYCLE;
    return !coloring_counts(style->coloring) || add_unless_given(args, "cycle", cycle, error);
}

/* The histogram is that of the whole map, under this level's limit. */
static bool add_quantiles(struct args *args, const struct tile *tile, const struct call *call,
                          struct error *error)
{
    struct tile whole = { .map = tile->map };
    struct args asked = { 0 }, resolved = { 0 };
    struct picture picture;
    mpz_inits(whole.x, whole.y, NULL);
    bool done = add_view(&asked, &whole, call->limits, error);
    for (size_t i = 0; done && i < args->count; i++)
        done = args_add_copy(&asked, &args->items[i], error);
    if (done && (done = picture_parse(&picture, &asked, call->limits, error))) {
        double median;
        char *query = NULL;
        args_remove(args, "quantiles");
        done = auto_resolve(&picture, call->limits, call->task, &median, error) &&
               ((query = report_query(&picture, false)) || fail_no_memory(error)) &&
               args_add_query(&resolved, query, strlen(query), error) &&
               args_add_copy(args, args_find(&resolved, "quantiles"), error);
        free(query);
        picture_free(&picture);
    }
    mpz_clears(whole.x, whole.y, NULL);
    args_free(&asked);
    args_free(&resolved);
    return done;
}

static bool tile_run(const struct call *call, struct error *error)
{
    struct tile tile;
    struct style style;
    struct args args = { 0 };
    struct call as_render = { &args, call->limits, call->task, call->sink };
    mpz_inits(tile.x, tile.y, NULL);
    bool done =
        locate(&tile, call, error) && params_parse(map_params, call->args, &tile.map, error) &&
        params_parse(style_params, call->args, &style, error) &&
        add_style(&args, call, &style, tile.level, error) &&
        (style.coloring != COLORING_HISTOGRAM || add_quantiles(&args, &tile, call, error)) &&
        add_view(&args, &tile, call->limits, error) && render_operation.run(&as_render, error);
    mpz_clears(tile.x, tile.y, NULL);
    args_free(&args);
    return done;
}

const struct operation tile_operation = {
    .name = "tile",
    .summary = "A 256 by 256 map tile; by default, tile 0/0/0 covers re -2.5 to 1.5 and im -2 to 2",
    .params = PARAM_TABLES(address_params, map_params, julia_params, style_params, look_params),
    .content_types = PARAM_CHOICES("image/png"),
    .headers = report_header_names,
    .run = tile_run,
};
