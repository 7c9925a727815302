/* A map tile is a render whose view comes from its place on the map. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formula/formula.h"
#include "render/auto.h"
#include "render/render.h"
#include "render/report.h"

#define MAP_SIDE_LOG2 2
#define TILE_PIXELS 256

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

struct wording {
    const char *centre, *julia, *formula, *stretch;
    uint64_t scale;
    bool flip;
};

static const struct param map_params[] = {
    { "center", PARAM_TEXT, offsetof(struct wording, centre), "-0.5,0",
      .help = "re,im: the middle of tile 0/0/0; 0,0 suits a Julia set" },
    { "scale", PARAM_COUNT, offsetof(struct wording, scale), "1", 1, 2,
      .help = "2 is the same square in 512 by 512 pixels, as is Y@2x.png" },
    { 0 },
};

/* Those of view_params that a map has. */
static const struct param fractal_params[] = {
    { "julia", PARAM_TEXT, offsetof(struct wording, julia),
      .help = "re,im: map the Julia set of this c" },
    { "formula", PARAM_TEXT, offsetof(struct wording, formula), "mandelbrot",
      .help = FORMULA_HELP },
    { "flip", PARAM_SWITCH, offsetof(struct wording, flip), "off",
      .help = "Mirror the map top to bottom, around center" },
    { "stretch", PARAM_TEXT, offsetof(struct wording, stretch), "1,0",
      .help = "S,ANGLE: offsets from center grow S times along ANGLE and shrink across it" },
    { 0 },
};

struct tile {
    unsigned long level;
    mpz_t x, y;
};

/* With as many bits as a tile needs: at depth, a double's worth of stretch would misplace it. */
struct map {
    struct point centre;
    bool flip;
    mpfr_t stretch, cosine, sine;
    uint32_t tile_pixels;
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

static bool parse_stretch(struct map *map, const char *text, const struct limits *limits,
                          struct error *error)
{
    if (strcasecmp(text, "auto") == 0)
        return fail(error, STATUS_INVALID,
                    "tiles with stretch=auto would not join; give the S,ANGLE that render chooses "
                    "for the place");
    struct stretch rounded;
    mpfr_ptr angle = map->sine, pi = map->cosine;
    if (!stretch_parse(&rounded, text, limits, error) ||
        !decimals_parse((mpfr_ptr[]){ map->stretch, angle }, 2, text, "stretch", "S,ANGLE", limits,
                        error))
        return false;
    mpfr_const_pi(pi, MPFR_RNDN);
    mpfr_mul(angle, angle, pi, MPFR_RNDN);
    mpfr_div_ui(angle, angle, 180, MPFR_RNDN);
    mpfr_sin_cos(map->sine, map->cosine, angle, MPFR_RNDN);
    return true;
}

static bool parse_centre(struct point *centre, const char *text, const struct limits *limits,
                         struct error *error)
{
    return decimals_parse((mpfr_ptr[]){ centre->re, centre->im }, 2, text, "center",
                          "two numbers: re,im", limits, error) &&
           (hypot(mpfr_get_d(centre->re, MPFR_RNDN), mpfr_get_d(centre->im, MPFR_RNDN)) <
                VIEW_FARTHEST ||
            fail(error, STATUS_INVALID, "center must be within %g of 0; the set lies within 2",
                 VIEW_FARTHEST));
}

static bool parse_map(struct map *map, const struct call *call, struct error *error)
{
    struct wording wording;
    if (!params_parse(map_params, call->args, &wording, error) ||
        !params_parse(fractal_params, call->args, &wording, error))
        return false;
    map->tile_pixels = TILE_PIXELS * wording.scale;
    map->flip = wording.flip;
    return parse_centre(&map->centre, wording.centre, call->limits, error) &&
           parse_stretch(map, wording.stretch, call->limits, error);
}

/* ---- The view ---- */

/* Exact: the distance from the map's middle to that of the tile's ancestor on that level. */
static void set_middle(mpfr_t middle, const mpz_t index, unsigned long from, unsigned long level)
{
    mpfr_set_z_2exp(middle, index, -(long)(from - level), MPFR_RNDN);
    mpfr_floor(middle, middle);
    mpfr_add_d(middle, middle, 0.5, MPFR_RNDN);
    mpfr_mul_2si(middle, middle, MAP_SIDE_LOG2 - (long)level, MPFR_RNDN);
    mpfr_sub_ui(middle, middle, 1 << (MAP_SIDE_LOG2 - 1), MPFR_RNDN);
}

/* As stretch_apply. */
static void stretch_offset(struct point *offset, const struct map *map)
{
    mpfr_t along, across;
    mpfr_inits2(mpfr_get_prec(offset->re), along, across, NULL);
    mpfr_fmma(along, offset->re, map->cosine, offset->im, map->sine, MPFR_RNDN);
    mpfr_fmms(across, offset->im, map->cosine, offset->re, map->sine, MPFR_RNDN);
    mpfr_mul(along, along, map->stretch, MPFR_RNDN);
    mpfr_div(across, across, map->stretch, MPFR_RNDN);
    mpfr_fmms(offset->re, along, map->cosine, across, map->sine, MPFR_RNDN);
    mpfr_fmma(offset->im, along, map->sine, across, map->cosine, MPFR_RNDN);
    mpfr_clears(along, across, NULL);
}

static void set_centre(struct point *centre, const struct map *map, const struct tile *tile,
                       unsigned long level)
{
    set_middle(centre->re, tile->x, tile->level, level);
    set_middle(centre->im, tile->y, tile->level, level);
    if (!map->flip)
        mpfr_neg(centre->im, centre->im, MPFR_RNDN);
    stretch_offset(centre, map);
    mpfr_add(centre->re, map->centre.re, centre->re, MPFR_RNDN);
    mpfr_add(centre->im, map->centre.im, centre->im, MPFR_RNDN);
}

/* Of the tile's ancestor on that level, or of the tile itself. */
static void place(struct placement *at, const struct map *map, const struct tile *tile,
                  unsigned long level)
{
    unsigned long ancestor = level < 2 ? 0 : (level - 2) / ANCHOR_LEVELS * ANCHOR_LEVELS;
    set_centre(&at->centre, map, tile, level);
    set_centre(&at->anchor, map, tile, ancestor);
    at->digits = (int)((double)ancestor * DIGITS_A_LEVEL) + SPARE_DIGITS;
    mpfr_set_ui_2exp(at->span, 1, MAP_SIDE_LOG2 - (long)level, MPFR_RNDN);
    at->width = at->height = map->tile_pixels;
}

/* ---- The style ---- */

static bool add_unless_given(struct args *args, const char *name, const char *prefix,
                             uint64_t value, struct error *error)
{
    char text[32];
    snprintf(text, sizeof text, "%s%" PRIu64, prefix, value);
    const char *given = text_of(args, name);
    if (given && strcmp(given, "auto") == 0)
        args_remove(args, name);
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
    if (!add_unless_given(args, "iterations", "auto:", iterations, error))
        return false;
    uint64_t cycle = style->curve <= CURVE_LINEAR ? 96 + 8 * MIN(level, 64) : SLOW_CURVE_CYCLE;
    return !coloring_counts(style->coloring) || add_unless_given(args, "cycle", "", cycle, error);
}

/* The histogram is that of the whole map, under this level's limit. */
static bool add_quantiles(struct args *args, const struct placement *whole, const struct call *call,
                          struct error *error)
{
    double median;
    struct picture picture;
    if (!picture_parse_at(&picture, whole, &(struct call){ args, call->limits, call->task }, error))
        return false;
    bool done = auto_resolve(&picture, call->task, &median, error) &&
                quantiles_put(args, &picture.style.look.quantiles, error);
    picture_free(&picture);
    return done;
}

/* ---- The operation ---- */

static bool draw(struct placement *at, const struct map *map, const struct tile *tile,
                 const struct call *call, struct error *error)
{
    struct style style;
    struct args args = { 0 };
    bool done = params_parse(style_params, call->args, &style, error) &&
                add_style(&args, call, &style, tile->level, error);
    if (done && style.coloring == COLORING_HISTOGRAM) {
        place(at, map, tile, 0);
        done = add_quantiles(&args, at, call, error);
    }
    place(at, map, tile, tile->level);
    done =
        done && render_at(at, &(struct call){ &args, call->limits, call->task, call->sink }, error);
    args_free(&args);
    return done;
}

#define NUMBERS_OF(map, at)                                                                    \
    (map).centre.re, (map).centre.im, (map).stretch, (map).cosine, (map).sine, (at).centre.re, \
        (at).centre.im, (at).anchor.re, (at).anchor.im, (at).span

static bool tile_run(const struct call *call, struct error *error)
{
    struct tile tile;
    mpz_inits(tile.x, tile.y, NULL);
    bool done = locate(&tile, call, error);
    if (done) {
        struct map map;
        struct placement at;
        mpfr_inits2((mpfr_prec_t)tile.level + SPARE_BITS, NUMBERS_OF(map, at), NULL);
        bool is_slow = (double)tile.level * DIGITS_A_LEVEL > PLACEMENT_SLOW_DIGITS;
        done = (!is_slow || task_host_enter(call->task, error)) && parse_map(&map, call, error);
        task_host_leave(call->task);
        done = done && draw(&at, &map, &tile, call, error);
        mpfr_clears(NUMBERS_OF(map, at), NULL);
    }
    mpz_clears(tile.x, tile.y, NULL);
    return done;
}

const struct operation tile_operation = {
    .name = "tile",
    .summary = "A 256 by 256 map tile; by default, tile 0/0/0 covers re -2.5 to 1.5 and im -2 to 2",
    .params = PARAM_TABLES(address_params, map_params, fractal_params, style_params, look_params),
    .content_types = PARAM_CHOICES("image/png"),
    .headers = report_header_names,
    .run = tile_run,
};
