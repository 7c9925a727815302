/* A map tile is a render whose view comes from its place on the map. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formula/formula.h"
#include "render/render.h"
#include "render/report.h"
#include "render/resolve.h"

#define MAP_SIDE_LOG2 2
#define TILE_PIXELS 256

/* Tiles take their anchor from an ancestor on every fourth level, and so share its orbit. */
#define ANCHOR_LEVELS 4

#define SLOW_CURVE_CYCLE 1 /* with curve=log, a round for each doubling of the count */

#define DIGITS_A_LEVEL 0.30103
#define SPARE_DIGITS 30
#define SPARE_BITS 128       /* hold those digits of `center` */
#define WHOLE_SPAN_DIGITS 30 /* give back every bit of a span */

/* Working with more takes milliseconds, and so a turn on the host. */
#define SLOW_DIGITS 3000

struct wording {
    const char *z, *x, *y, *centre, *julia, *formula, *start, *converge, *stretch;
    uint64_t scale;
    bool flip;
};

#define FIELD(name) offsetof(struct wording, name)

static const struct param address_params[] = {
    { "z", PARAM_TEXT, FIELD(z), .required = true, .help = "The level, from 0" },
    { "x", PARAM_TEXT, FIELD(x), .required = true, .help = "Tiles from the left" },
    { "y", PARAM_TEXT, FIELD(y), .required = true, .help = "Tiles from the top" },
    { 0 },
};

static const struct param map_params[] = {
    { "center", PARAM_TEXT, FIELD(centre), "-0.5,0",
      .help = "re,im: the middle of tile 0/0/0; 0,0 suits a Julia set" },
    { "scale", PARAM_COUNT, FIELD(scale), "1", 1, 2,
      .help = "2 is the same square in 512 by 512 pixels, as is Y@2x.png" },
    { 0 },
};

/* Those of view_params that a map has. */
static const struct param fractal_params[] = {
    { "julia", PARAM_TEXT, FIELD(julia), .help = "re,im: map the Julia set of this c" },
    { "formula", PARAM_TEXT, FIELD(formula), "mandelbrot", .help = FORMULA_HELP },
    { "start", PARAM_TEXT, FIELD(start), .help = START_HELP },
    { "converge", PARAM_TEXT, FIELD(converge), .help = CONVERGE_HELP },
    { "flip", PARAM_SWITCH, FIELD(flip), "off",
      .help = "Mirror the map top to bottom, around center" },
    { "stretch", PARAM_TEXT, FIELD(stretch), "1,0",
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
    return *text && !text[strspn(text, "0123456789")];
}

static bool is_within(mpz_t index, const char *text, unsigned long level)
{
    return is_natural(text) && mpz_set_str(index, text, 10) == 0 &&
           (mpz_sgn(index) == 0 || mpz_sizeinbase(index, 2) <= level);
}

static bool locate(struct tile *tile, const struct call *call, struct error *error)
{
    struct wording wording;
    if (!params_parse(address_params, call->args, &wording, error))
        return false;
    const char *z = wording.z;
    if (!is_natural(z))
        return fail(error, STATUS_NOT_FOUND, "no such tile: Z must be a whole number from 0");
    tile->level = strtoul(z, NULL, 10);
    if ((double)tile->level * DIGITS_A_LEVEL + SPARE_DIGITS + 8 > (double)call->limits->max_digits)
        return fail(error, STATUS_LIMIT, "a tile at Z=%.32s needs more than max-digits, %" PRIu64,
                    z, call->limits->max_digits);
    return (is_within(tile->x, wording.x, tile->level) &&
            is_within(tile->y, wording.y, tile->level)) ||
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
    return point_parse(centre, "center", text, limits, error) &&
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

/* The view of the tile's ancestor on that level, or of the tile itself. It is rounded to decimals,
 * so that the tile's query can name the very view. */
static bool add_view(struct args *args, const struct map *map, const struct tile *tile,
                     unsigned long level, struct error *error)
{
    unsigned long ancestor = level < 2 ? 0 : (level - 2) / ANCHOR_LEVELS * ANCHOR_LEVELS;
    int digits = (int)((double)ancestor * DIGITS_A_LEVEL) + SPARE_DIGITS;
    struct point centre, anchor;
    mpfr_inits2(mpfr_get_prec(map->centre.re), centre.re, centre.im, anchor.re, anchor.im, NULL);
    set_centre(&centre, map, tile, level);
    set_centre(&anchor, map, tile, ancestor);
    MPFR_DECL_INIT(span, MPFR_PREC_MIN);
    mpfr_set_ui_2exp(span, 1, MAP_SIDE_LOG2 - (long)level, MPFR_RNDN);
    bool done = centre_add(args, &centre, digits, error) &&
                point_add(args, "anchor", &anchor, digits, error) &&
                decimal_add(args, "span", span, WHOLE_SPAN_DIGITS, error) &&
                args_set_number(args, "width", map->tile_pixels, error) &&
                args_set_number(args, "height", map->tile_pixels, error);
    mpfr_clears(centre.re, centre.im, anchor.re, anchor.im, NULL);
    return done;
}

/* ---- The picture ---- */

/* `auto` depends on the level alone, so that tiles join. */
static void settle_style(struct style *style, uint64_t level)
{
    if (!style->iterations)
        style->iterations = MIN(1024 + 64 * level * MIN(level, 64), style->most_iterations);
    if (!style->cycle)
        style->cycle = style->curve <= CURVE_LINEAR ? 96 + 8 * MIN(level, 64) : SLOW_CURVE_CYCLE;
}

/* The picture of the tile's ancestor on that level, in the tile's own style. Needs picture_free
 * only if it succeeds. */
static bool parse_picture(struct picture *picture, const struct tile *tile, unsigned long level,
                          const struct call *call, struct error *error)
{
    struct map map;
    struct args args = { 0 };
    mpfr_inits2((mpfr_prec_t)tile->level + SPARE_BITS, map.centre.re, map.centre.im, map.stretch,
                map.cosine, map.sine, NULL);
    bool is_slow = (double)tile->level * DIGITS_A_LEVEL > SLOW_DIGITS;
    bool parsed = (!is_slow || task_host_enter(call->task, error)) &&
                  parse_map(&map, call, error) && add_view(&args, &map, tile, level, error) &&
                  args_add_all(&args, call->args, error) &&
                  picture_parse(picture, &args, call->limits, error);
    task_host_leave(call->task);
    args_free(&args);
    mpfr_clears(map.centre.re, map.centre.im, map.stretch, map.cosine, map.sine, NULL);
    if (parsed)
        settle_style(&picture->style, tile->level);
    return parsed;
}

/* The histogram is that of the whole map, under this level's limit. */
static bool find_quantiles(struct quantiles *quantiles, const struct tile *tile,
                           const struct call *call, struct error *error)
{
    struct picture whole;
    if (!parse_picture(&whole, tile, 0, call, error))
        return false;
    bool done = picture_resolve(&whole, RESOLVE_COLOURS, call->task, error);
    *quantiles = whole.style.look.quantiles;
    picture_free(&whole);
    return done;
}

static bool tile_run(const struct call *call, struct error *error)
{
    struct tile tile;
    struct picture picture;
    struct encoding encoding;
    mpz_inits(tile.x, tile.y, NULL);
    bool parsed =
        locate(&tile, call, error) && parse_picture(&picture, &tile, tile.level, call, error);
    bool done = parsed &&
                (!look_needs_quantiles(&picture.style) ||
                 find_quantiles(&picture.style.look.quantiles, &tile, call, error)) &&
                encoding_parse(&encoding, "png", call->args, error) &&
                render_picture(&picture, &encoding, call, error);
    if (parsed)
        picture_free(&picture);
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
