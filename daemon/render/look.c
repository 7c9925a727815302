#include "render/look.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/order.h"
#include "base/real_text.h"
#include "formula/expression.h"
#include "formula/step.h"
#include "formula/typed.h"
#include "kernels/colour/colourings/value.h"
#include "render/palette.h"
#include "render/passes.h"

/* A stripe moves this far along a palette that rises and falls about once. Along a busier one it
 * moves less, for the same change of colour. */
#define STRIPE_ROUNDS 0.12f
#define CALM_VARIATION 2.5f

#define COLORING_ROW(coloring, name, measure, reads, cycle) [coloring] = { reads, cycle },
static const struct {
    enum reads reads;
    double cycle;
} colorings[] = { EACH_COLORING(COLORING_ROW) };

#define LOOK(name) offsetof(struct look_style, name)

const struct param look_params[] = {
    { "value", PARAM_TEXT, LOOK(value_text), "off",
      .help = "In place of coloring: rounds of the palette from count, smooth, distance, z "
              "and trap, such as sqrt(smooth)/4" },
    { "trap", PARAM_TEXT, LOOK(trap_text),
      .help = "For coloring=trap and value: an expression in z and c, whose least modulus along "
              "the orbit is the trap; z unless given" },
    { "light", PARAM_REAL, LOOK(light), "135", -1e6, 1e6,
      .help = "Where the light stands, in degrees anticlockwise from the right" },
    { "strength", PARAM_REAL, LOOK(strength), "1", 0, 100, .help = "How strong the shading is" },
    { "interior", PARAM_TEXT, LOOK(interior_text), "000000",
      .help = "The colour of count 0, or transparent in a PNG or an EXR" },
    { "jitter", PARAM_SWITCH, LOOK(jitter), "off",
      .help = "Move each sample within its cell, which turns moire into fine noise" },
    { "dither", PARAM_SWITCH, LOOK(dither), "off", .help = "Hide bands with a fine pattern" },
    { "blend", PARAM_CHOICE, LOOK(blend), "linear", .choices = PARAM_CHOICES("linear", "sine"),
      .help = "From one colour of the palette to the next: evenly, or easing in and out" },
    { "density", PARAM_REAL, LOOK(density), "1", 1e-12, 1e12,
      .help = "Makes this many rounds of the palette of each one" },
    { "shift", PARAM_REAL, LOOK(shift), "0", -1e15, 1e15,
      .help = "Added to the value, before the curve" },
    { "phase", PARAM_REAL, LOOK(phase), "0", -1e3, 1e3,
      .help = "Rounds of the palette in a turn of the last iterate's angle" },
    { "quantiles", PARAM_TEXT, LOOK(quantiles_text), "auto",
      .help = "For histogram: how many to find, or the smooth values themselves" },
    { "waves", PARAM_TEXT, LOOK(waves_text), "off",
      .help = "Hue, saturation and brightness from sine waves, such as h:100,s:111,b:-80,palette" },
    { "differences", PARAM_CHOICE, LOOK(differences), "analytic",
      .choices =
          PARAM_CHOICES("analytic", "traditional", "forward", "central", "diagonal", "laplacian"),
      .help = "For gradient and slopes: the derivative, or a stencil over neighbouring samples" },
    { "slope-power", PARAM_REAL, LOOK(slope_power), "50", 0, 1e12,
      .help = "How far shading=slopes reaches into gentle ground" },
    { 0 },
};

/* ---- Lists ---- */

/* Steps over a finite number, and the comma after it unless the text ends there. */
static bool take_number(const char **text, double *number)
{
    char *end;
    *number = strtod(*text, &end);
    bool is_number = end != *text && fabs(*number) <= 1e18;
    end += strspn(end, " ");
    *text = end + (*end == ',');
    return is_number && (*end == ',' ? **text : !*end);
}

/* As in Kalles Fraktaler, a wave's number is half of its period, in 1024ths of a round, or if it
 * is negative a constant level in per cent. */
static bool take_wave(const char **text, struct wave *wave)
{
    static const char channels[] = "hsb";
    const char *channel = **text ? strchr(channels, **text) : NULL;
    if (!channel || (*text)[1] != ':')
        return false;
    *text += 2;
    double number;
    if (!take_number(text, &number) || (number > 0 && number < 1e-6))
        return false;
    *wave = (struct wave){ pair_of_double(number > 0 ? PALETTE_SIZE / (2 * number) : 0),
                           (float)fmin(-number / 100, 1), channel - channels };
    return true;
}

static bool parse_waves(struct waves *waves, const char *text, struct error *error)
{
    if (strcmp(text, "off") == 0)
        return true;
    const char *rest = text;
    bool good = true;
    while (good && *rest && !(waves->with_palette = strcmp(rest, "palette") == 0))
        good = waves->count < MAX_WAVES && take_wave(&rest, &waves->each[waves->count++]);
    return (good && waves->count) ||
           fail(error, STATUS_INVALID,
                "waves must be off, or up to %d such as h:100,s:111,b:-80 and then perhaps "
                "palette; not '%.64s'",
                MAX_WAVES, text);
}

bool quantiles_parse(struct quantiles *quantiles, const char *name, const char *text,
                     struct error *error)
{
    double *values = quantiles->values;
    if (strcmp(text, "auto") == 0) {
        quantiles->count = MAX_QUANTILES;
        return true;
    }
    uint32_t count = 0;
    bool good = true;
    for (const char *rest = text; good && *rest; count++)
        good = count < MAX_QUANTILES && take_number(&rest, &values[count]) &&
               (count == 0 || values[count] >= values[count - 1]);
    quantiles->is_known = count > 1;
    if (good && count == 1)
        count = values[0] >= 2 && values[0] <= MAX_QUANTILES && values[0] == floor(values[0])
                    ? (uint32_t)values[0]
                    : 0;
    quantiles->count = count;
    return (good && count) ||
           fail(error, STATUS_INVALID,
                "%s must be auto, a count from 2 to %d, or as many smooth values in rising "
                "order; not '%.64s'",
                name, MAX_QUANTILES, text);
}

/* ---- Styles ---- */

static bool parse_value(struct style *style, struct error *error)
{
    struct look_style *look = &style->look;
    if (strcasecmp(look->value_text, "off") == 0)
        return true;
    style->coloring = COLORING_SMOOTH, style->curve = CURVE_LINEAR, style->cycle = 1;
    return expression_parse(&look->value, look->value_text, "value",
                            PARAM_CHOICES(VALUE_VARIABLE_NAMES), error);
}

static bool parse_interior(struct look_style *look, struct error *error)
{
    look->is_transparent = strcasecmp(look->interior_text, "transparent") == 0;
    return look->is_transparent || colour_parse(look->interior, look->interior_text) ||
           fail(error, STATUS_INVALID,
                "interior must be a hex colour such as ff8800, or transparent; not '%.64s'",
                look->interior_text);
}

bool look_parse(struct style *style, const struct args *args, struct error *error)
{
    struct look_style *look = &style->look;
    if (style->shading > SHADING_SLOPES) /* the two, in the other order */
        style->shading = SHADING_BOTH;
    if (!style->cycle)
        style->cycle = colorings[style->coloring].cycle;
    return params_parse(look_params, args, look, error) && parse_value(style, error) &&
           parse_interior(look, error) && parse_waves(&look->waves, look->waves_text, error) &&
           quantiles_parse(&look->quantiles, "quantiles", look->quantiles_text, error);
}

bool look_reads_trap(const struct style *style)
{
    return style->coloring == COLORING_TRAP || expression_reads(&style->look.value, VALUE_TRAP);
}

struct blob *look_tables(const struct style *style, struct error *error)
{
    struct blob *shared = palette_tables(style->palette, style->look.blend, error);
    if (!shared || !style->look.value.length)
        return shared;
    struct blob *own = blob_copy(shared->data, shared->size, error);
    if (own)
        ((struct colour_tables *)own->data)->value = style->look.value;
    blob_release(shared);
    return own;
}

/* An undecided sample adds the interior's light to its pixel's sum in every pass. */
static bool would_sum_interior_twice(const struct look *look)
{
    return look->samples > 1 && look->highest_count > look->limit &&
           look->interior[0] + look->interior[1] + look->interior[2] > 0;
}

bool look_is_inlined(const struct look *look)
{
    return look->coloring <= COLORING_BANDS && look->curve <= CURVE_LINEAR && look->phase == 0 &&
           look_is_plain(look) && !look_mixes_levels(look) && look_sums_light(look) &&
           !would_sum_interior_twice(look);
}

/* A pixel's width over its height in the plane, or 1 where the view's own pixels are the measure.
 */
static double aspect_of(const struct view *view)
{
    if (view_has_square_pixels(view) || view->stretch.octaves != 0 ||
        view->projection != PROJECTION_PLANE)
        return 1;
    MPFR_DECL_INIT(ratio, DBL_MANT_DIG);
    mpfr_div(ratio, view->span_x, view->span_y, MPFR_RNDN);
    return mpfr_get_d(ratio, MPFR_RNDN) * view->height / view->width;
}

struct look look_of(const struct picture *picture, enum product product)
{
    const struct formula_program *formula = &picture->view.formula;
    const struct style *style = &picture->style;
    const struct look_style *given = &style->look;
    bool has_curve = style->coloring != COLORING_HISTOGRAM && style->coloring != COLORING_ROOT;
    enum curve curve = has_curve ? style->curve : CURVE_LINEAR;
    double light = fmod(given->light, 360) * (M_PI / 180), aspect = aspect_of(&picture->view);
    const struct colour_tables *tables = picture->colour_tables->data;
    struct look look = {
        .product = product,
        .samples = style->samples,
        .columns = (float)(picture->view.width * style->samples),
        .rows = (float)(picture->view.height * style->samples),
        .first_row = picture->crop.top,
        .limit = style->iterations,
        .highest_count = passes_highest_count(picture, product),
        .bailout_log_log = (float)log2(log2(style->bailout)),
        .phases = formula_phases(formula),
        .mirrors_x = formula_traits_of(formula).mirrors_x,
        .coloring = style->coloring,
        .in_bands = style->coloring == COLORING_BANDS,
        .reads = expression_reads(&given->value, VALUE_DISTANCE) ? READS_DISTANCE
                                                                 : colorings[style->coloring].reads,
        /* A stencil takes its samples to be on a grid. */
        .differences = given->jitter ? DIFFERENCES_ANALYTIC : given->differences,
        .curve = curve,
        .scale = pair_of_double(style->cycle ? given->density / curve_at(curve, style->cycle) : 0),
        /* Waves do not repeat with the palette. */
        .offset = pair_of_double(style->offset - (given->waves.count ? 0 : floor(style->offset))),
        .shift = pair_of_double(given->shift),
        .phase = (float)given->phase,
        .stripe_rounds = STRIPE_ROUNDS / fmaxf(tables->variation / CALM_VARIATION, 1),
        .quantile_count = given->quantiles.count,
        .blend = given->blend,
        .waves = given->waves,
        .shading = style->shading,
        .light_x = (float)cos(light),
        .light_y = (float)-sin(light),
        .per_aspect = (float)(1 / aspect),
        .relief_gain = (float)(1 / hypot(aspect * cos(light), sin(light))),
        .strength = (float)given->strength,
        .slope_power = (float)given->slope_power,
        .dither = given->dither,
        .has_alpha = given->is_transparent,
        .has_value = given->value.length != 0,
        .is_typed = picture->view.typed,
        .lacks_degrees = formula_needs_typing(picture->view.typed),
    };
    for (uint32_t phase = 0; phase < look.phases; phase++)
        look.degrees[phase] = formula_degree(formula, phase);
    for (uint32_t i = 0; i < look.quantile_count; i++)
        look.quantiles[i] = pair_of_double(given->quantiles.values[i]);
    for (int channel = 0; channel < 3; channel++)
        look.interior[channel] = (float)linear_of(given->interior[channel] / 255.0);
    return look;
}

/* ---- Quantiles ---- */

bool look_needs_quantiles(const struct style *style)
{
    return style->coloring == COLORING_HISTOGRAM && !style->look.quantiles.is_known;
}

/* So that they are short in a query. */
static double rounded(double value)
{
    return round(value * 1e6) / 1e6;
}

void quantiles_fit(struct quantiles *quantiles, double *values, int count)
{
    const double plain_step = 2; /* for a view with nothing to fit */
    if (count > 1)
        sort_values(values, count);
    for (uint32_t i = 0, last = quantiles->count - 1; i <= last; i++)
        quantiles->values[i] =
            count > 1 ? rounded(values[(i * (count - 1) + last / 2) / last]) : plain_step * i;
    quantiles->is_known = true;
}

const char *quantiles_print(char text[QUANTILES_TEXT_BYTES], const struct quantiles *quantiles)
{
    char *end = text;
    for (uint32_t i = 0; i < quantiles->count; i++)
        end = real_text(stpcpy(end, i ? "," : ""), quantiles->values[i], false);
    return text;
}

/* Counts grow about geometrically as a zoom nears a minibrot. */
struct quantiles quantiles_between(const struct quantiles *from, const struct quantiles *to,
                                   double part)
{
    struct quantiles between = *from;
    for (uint32_t i = 0; i < from->count; i++) {
        double start = 1 + from->values[i], end = 1 + to->values[i];
        double value = rounded(start * pow(end / start, part) - 1);
        between.values[i] = i ? fmax(value, between.values[i - 1]) : value;
    }
    return between;
}
