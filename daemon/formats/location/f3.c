/* Fraktaler 3, which leaves out whatever is at its default. With g = −1 for `reflect`, it maps a
 * pixel's offset by Rot(g·rotate)·Stretch·diag(1, g), which is our order too. */
#include <inttypes.h>
#include <string.h>

#include "formats/location/programs.h"
#include "formula/formula.h"

#define CENTS_AN_OCTAVE 100

struct f3 {
    const char *program;
    struct place place;
    double stretch_cents;
    bool reflect, vertical_flip;
    uint64_t width, height;
};

#define KEY(...) SETTING(struct f3, __VA_ARGS__)

static const struct param keys[] = {
    KEY("program", PARAM_TEXT, program, .fallback = ""),
    KEY("location.real", PARAM_TEXT, place.re, .fallback = "0"),
    KEY("location.imag", PARAM_TEXT, place.im, .fallback = "0"),
    KEY("location.zoom", PARAM_TEXT, place.zoom, .fallback = "1"),
    KEY("bailout.iterations", PARAM_COUNT, place.iterations, .fallback = "1024", .min = 1),
    KEY("transform.rotate", PARAM_REAL, place.rotate, .min = -1e6, .max = 1e6),
    KEY("transform.reflect", PARAM_SWITCH, reflect, .fallback = "false"),
    KEY("transform.vertical_flip", PARAM_SWITCH, vertical_flip, .fallback = "false"),
    KEY("transform.exponential_map", PARAM_SWITCH, place.is_exponential, .fallback = "false"),
    KEY("transform.stretch_amount", PARAM_REAL, stretch_cents, .min = -1e4, .max = 1e4),
    KEY("transform.stretch_angle", PARAM_REAL, place.stretch_angle, .min = -1e6, .max = 1e6),
    KEY("image.width", PARAM_COUNT, width, .fallback = "1024", .min = 1),
    KEY("image.height", PARAM_COUNT, height, .fallback = "576", .min = 1),
    { 0 },
};

static const struct unshown unshown[] = {
    { "colour.shader", "" },
    { "bailout.escape_radius", "256" },
    { "image.subframes", "1" },
    { "postprocessing.brightness", "0" },
    { "postprocessing.contrast", "0" },
    { "postprocessing.gamma", "1" },
    { "postprocessing.exposure", "0" },
    { "render.zoom_out_sequence", "false" },
    { 0 },
};

/* One [[formula]]. */
struct block {
    bool abs_x, abs_y, neg_x, neg_y;
    uint64_t power;
    const char *opcodes;
};

#define BLOCK_KEY(field, kind, ...) \
    SETTING(struct block, "formula." #field, kind, field, __VA_ARGS__)

static const struct param block_keys[] = {
    BLOCK_KEY(abs_x, PARAM_SWITCH, .fallback = "false"),
    BLOCK_KEY(abs_y, PARAM_SWITCH, .fallback = "false"),
    BLOCK_KEY(neg_x, PARAM_SWITCH, .fallback = "false"),
    BLOCK_KEY(neg_y, PARAM_SWITCH, .fallback = "false"),
    BLOCK_KEY(power, PARAM_COUNT, .fallback = "2", .min = 2, .max = FORMULA_MAX_DEGREE),
    BLOCK_KEY(opcodes, PARAM_TEXT, .fallback = ""),
    { 0 },
};

struct reading {
    struct args kept, blocks[FORMULA_MAX_STEPS];
    uint32_t block_count;
    struct ignored *ignored;
};

bool location_is_f3_key(const char *key)
{
    return params_find(PARAM_TABLES(keys, block_keys), key) || strcmp(key, "location") == 0;
}

static bool start_block(struct reading *reading, struct error *error)
{
    if (reading->block_count == FORMULA_MAX_STEPS)
        return fail(error, STATUS_INVALID, "there are more than %d [[formula]] tables",
                    FORMULA_MAX_STEPS);
    reading->block_count++;
    return true;
}

static bool take_formula_setting(struct reading *reading, const char *key, const char *value,
                                 struct error *error)
{
    if (strcmp(key, "formula.opcodes") == 0 && strstr(value, "rot"))
        return location_refuse(key, value, "rot, whose result depends on how floats round", error);
    if (!params_find(PARAM_TABLES(block_keys), key)) /* early versions name their formula */
        return location_is(value, "Mandelbrot") || location_is(value, "false") ||
               location_refuse(key, value, "an unknown formula", error);
    return (reading->block_count || start_block(reading, error)) &&
           location_keep(&reading->blocks[reading->block_count - 1], block_keys, key, value, error);
}

static bool take_setting(void *context, const char *key, const char *value, struct error *error)
{
    struct reading *reading = context;
    if (!value)
        return strcmp(key, "formula") != 0 || start_block(reading, error);
    if (strncmp(key, "formula", strlen("formula")) == 0)
        return take_formula_setting(reading, key, value, error);
    location_note_unshown(reading->ignored, unshown, key, value);
    return location_keep(&reading->kept, keys, key, value, error);
}

static bool read_block(struct args *kept, struct formula_step *step, struct error *error)
{
    struct block block;
    const struct arg *opcodes = args_find(kept, "formula.opcodes");
    if (opcodes && *opcodes->text) /* they override the rest */
        return formula_parse_opcodes(opcodes->text, step, error);
    if (!params_parse(block_keys, kept, &block, error))
        return false;
    uint8_t flags = block.abs_x * OP_ABS_X | block.abs_y * OP_ABS_Y | block.neg_x * OP_NEG_X |
                    block.neg_y * OP_NEG_Y;
    *step = formula_power_step(flags, block.power, 0);
    return true;
}

static bool read_formula(struct reading *reading, struct formula_program *formula,
                         struct error *error)
{
    for (; formula->count < reading->block_count; formula->count++)
        if (!read_block(&reading->blocks[formula->count], &formula->steps[formula->count], error))
            return fail_within(error, "[[formula]] %u: ", formula->count + 1);
    formula_simplify(formula);
    return true;
}

static bool translate(struct f3 *f3, bool has_size, struct args *into, struct error *error)
{
    /* vertical_flip only turns the finished picture over. An exponential map needs it to have its
     * outermost row on top, as ours always has. */
    f3->place.flip = f3->reflect != (f3->vertical_flip && !f3->place.is_exponential);
    if (f3->reflect)
        f3->place.rotate = -f3->place.rotate;
    f3->place.stretch_octaves = f3->stretch_cents / CENTS_AN_OCTAVE;

    return location_add_place(into, &f3->place, error) &&
           (!has_size || (args_set_number(into, "width", (double)f3->width, error) &&
                          args_set_number(into, "height", (double)f3->height, error)));
}

bool location_from_f3(struct text text, struct location *into, struct error *error)
{
    struct reading reading = { .ignored = &into->ignored };
    struct args *kept = &reading.kept;
    struct f3 f3 = { 0 };
    bool done = settings_read_toml(text, take_setting, &reading, error) &&
                params_parse(keys, kept, &f3, error) &&
                read_formula(&reading, &f3.place.formula, error);
    bool has_size = args_find(kept, "image.width") || args_find(kept, "image.height");
    if (f3.place.is_exponential && !f3.vertical_flip)
        ignored_add(&into->ignored, "transform.vertical_flip");
    done = done && translate(&f3, has_size, &into->params, error);
    args_free(kept);
    for (uint32_t i = 0; i < reading.block_count; i++)
        args_free(&reading.blocks[i]);
    return done;
}

/* It passes over a float that is written as an integer. */
static void put_float(FILE *file, const char *key, double value)
{
    struct real_text real = location_spell(value);
    fprintf(file, "%s = %s%s\n", key, real.text, strpbrk(real.text, ".e") ? "" : ".0");
}

void location_write_f3(FILE *file, const struct place *place, struct args *rest)
{
    fprintf(file,
            "program = \"fraktaler-3\"\nlocation.real = \"%s\"\nlocation.imag = \"%s\"\n"
            "location.zoom = \"%s\"\n",
            place->re, place->im, place->zoom);
    /* The last three are 1024 unless given, and cut pixels short without a word. */
    const char *const *limits = PARAM_CHOICES("iterations", "maximum_reference_iterations",
                                              "maximum_perturb_iterations", "maximum_bla_steps");
    for (; *limits; limits++)
        fprintf(file, "bailout.%s = %" PRIu64 "\n", *limits, place->iterations);
    put_float(file, "bailout.escape_radius", location_take_real(rest, "bailout"));
    fprintf(file, "image.width = %.0f\n", location_take_real(rest, "width"));
    fprintf(file, "image.height = %.0f\n", location_take_real(rest, "height"));
    fprintf(file, "transform.reflect = %s\n", place->flip ? "true" : "false");
    if (place->is_exponential)
        fputs("transform.exponential_map = true\ntransform.vertical_flip = true\n", file);
    args_remove(rest, "projection");
    put_float(file, "transform.rotate", place->flip ? -place->rotate : place->rotate);
    put_float(file, "transform.stretch_angle", place->stretch_angle);
    put_float(file, "transform.stretch_amount", place->stretch_octaves * CENTS_AN_OCTAVE);

    for (uint32_t phase = 0; phase < place->formula.count; phase++) {
        char opcodes[FORMULA_TEXT_BYTES];
        formula_print_opcodes(&place->formula.steps[phase], opcodes);
        fprintf(file, "\n[[formula]]\nopcodes = \"%s\"\n", opcodes);
    }
    args_remove(rest, "formula");
}
