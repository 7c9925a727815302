/* A map tile is a render whose view comes from its place on the map. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "render/picture.h"
#include "render/render.h"
#include "render/report.h"

#define TILE_SIDE "256"
#define MAP_LEFT (-2.5)
#define MAP_TOP 2
#define MAP_SIDE_LOG2 2

/* Tiles take their anchor from an ancestor on every fourth level, and so share its orbit. */
#define ANCHOR_LEVELS 4

#define DIGITS_A_LEVEL 0.30103
#define SPARE_DIGITS 30

static const struct param address_params[] = {
    { "z", PARAM_TEXT, .required = true, .help = "The level, from 0" },
    { "x", PARAM_TEXT, .required = true, .help = "Tiles from the left" },
    { "y", PARAM_TEXT, .required = true, .help = "Tiles from the top" },
    { 0 },
};

static const struct param julia_params[] = {
    { "julia", PARAM_TEXT, .help = "re,im: map the Julia set of this c" },
    { 0 },
};

struct tile {
    unsigned long level;
    mpz_t x, y;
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

/* Exact: the distance from the map's edge to the middle of the tile's ancestor on that level. */
static void set_middle(mpfr_t middle, const mpz_t index, unsigned long from, unsigned long level)
{
    mpfr_set_z_2exp(middle, index, -(long)(from - level), MPFR_RNDN);
    mpfr_floor(middle, middle);
    mpfr_add_d(middle, middle, 0.5, MPFR_RNDN);
    mpfr_mul_2si(middle, middle, MAP_SIDE_LOG2 - (long)level, MPFR_RNDN);
}

static void set_centre(struct point *centre, const struct tile *tile, unsigned long level)
{
    set_middle(centre->re, tile->x, tile->level, level);
    set_middle(centre->im, tile->y, tile->level, level);
    mpfr_add_d(centre->re, centre->re, MAP_LEFT, MPFR_RNDN);
    mpfr_ui_sub(centre->im, MAP_TOP, centre->im, MPFR_RNDN);
}

static bool add_view(struct args *args, const struct tile *tile, struct error *error)
{
    unsigned long level = tile->level;
    unsigned long ancestor = level < 2 ? 0 : (level - 2) / ANCHOR_LEVELS * ANCHOR_LEVELS;
    int digits = (int)((double)ancestor * DIGITS_A_LEVEL) + SPARE_DIGITS;
    struct point centre, anchor;
    mpfr_t span;
    mpfr_inits2((mpfr_prec_t)level + 8, centre.re, centre.im, anchor.re, anchor.im, span, NULL);
    set_centre(&centre, tile, level);
    set_centre(&anchor, tile, ancestor);
    mpfr_set_ui_2exp(span, 1, MAP_SIDE_LOG2 - (long)level, MPFR_RNDN);
    bool added =
        decimals_add(args, "re", (mpfr_srcptr[]){ centre.re }, 1, digits, error) &&
        decimals_add(args, "im", (mpfr_srcptr[]){ centre.im }, 1, digits, error) &&
        decimals_add(args, "span", (mpfr_srcptr[]){ span }, 1, SPARE_DIGITS, error) &&
        decimals_add(args, "anchor", (mpfr_srcptr[]){ anchor.re, anchor.im }, 2, digits, error) &&
        args_add(args, "width", TILE_SIDE, error) && args_add(args, "height", TILE_SIDE, error);
    mpfr_clears(centre.re, centre.im, anchor.re, anchor.im, span, NULL);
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
static bool add_style(struct args *args, const struct call *call, uint64_t level,
                      struct error *error)
{
    for (size_t i = 0; i < call->args->count; i++) {
        const struct arg *arg = &call->args->items[i];
        if (!params_find(PARAM_TABLES(address_params), arg->name) &&
            !args_add_copy(args, arg, error))
            return false;
    }
    uint64_t iterations = MIN(1024 + 64 * level * MIN(level, 64), call->limits->max_iterations);
    return add_unless_given(args, "iterations", iterations, error) &&
           add_unless_given(args, "cycle", 96 + 8 * MIN(level, 64), error);
}

static bool tile_run(const struct call *call, struct error *error)
{
    struct tile tile;
    struct args args = { 0 };
    struct call as_render = { &args, call->limits, call->task, call->sink };
    mpz_inits(tile.x, tile.y, NULL);
    bool done = locate(&tile, call, error) && add_view(&args, &tile, error) &&
                add_style(&args, call, tile.level, error) &&
                render_operation.run(&as_render, error);
    mpz_clears(tile.x, tile.y, NULL);
    args_free(&args);
    return done;
}

const struct operation tile_operation = {
    .name = "tile",
    .summary = "A 256 by 256 map tile; tile 0/0/0 covers re -2.5 to 1.5 and im -2 to 2",
    .params = PARAM_TABLES(address_params, julia_params, style_params, look_params),
    .content_types = PARAM_CHOICES("image/png"),
    .headers = report_header_names,
    .run = tile_run,
};
