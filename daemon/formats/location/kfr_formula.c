/* Kalles Fraktaler's formulas: a numbered FractalType with a Power, or a HybridFormula. */
#include <string.h>

#include "formats/location/hybrid.h"
#include "formats/location/kfr.h"
#include "formula/formula.h"

#define X OP_ABS_X
#define Y OP_ABS_Y
#define BAR OP_NEG_Y
#define ANY_POWER 1

/* Flags, a power and flags; or opcodes; or neither, where opcodes cannot express it. The types
 * past the table are all of that last kind. */
static const struct fractal_type {
    const char *name;
    uint8_t before, power, after;
    const char *opcodes;
} types[] = {
    [0] = { "Mandelbrot", 0, ANY_POWER },
    [1] = { "Burning Ship", X | Y, ANY_POWER },
    [2] = { "Buffalo", 0, ANY_POWER, X | Y },
    [3] = { "Celtic", 0, ANY_POWER, X },
    [4] = { "Mandelbar", BAR, ANY_POWER },
    [5] = { "Mandelbar Celtic", BAR, 2, X },
    [6] = { "Perpendicular Mandelbrot", X | BAR, 2 },
    [7] = { "Perpendicular Burning Ship", Y | BAR, 2 },
    [8] = { "Perpendicular Celtic", X | BAR, 2, X },
    [9] = { "Perpendicular Buffalo", Y | BAR, 2, X },
    [10] = { "Cubic Quasi Burning Ship", X, 3, Y | BAR },
    [11] = { "Cubic Partial Burning Ship Real", X, 3 },
    [12] = { "Cubic Partial Burning Ship Imag", Y, 3 },
    [13] = { "Cubic Flying Squirrel", 0, 3, Y },
    [14] = { "Cubic Quasi Perpendicular" },
    [15] = { "4th Burning Ship Partial Imag", Y, 4 },
    [16] = { "4th Burning Ship Partial Real", X, 4 },
    [17] = { "4th Burning Ship Partial Real Mbar", X | BAR, 4 },
    [18] = { "4th Celtic Burning Ship Partial Imag", Y, 4, X },
    [19] = { "4th Celtic Burning Ship Partial Real", X, 4, X },
    [20] = { "4th Celtic Burning Ship Partial Real Mbar", X | BAR, 4, X },
    [21] = { "4th Buffalo Partial Imag", 0, 4, Y },
    [22] = { "4th Celtic Mbar", BAR, 4, X },
    [23] = { "4th False Quasi Perpendicular" },
    [24] = { "4th False Quasi Heart" },
    [25] = { "4th Celtic False Quasi Perpendicular" },
    [26] = { "4th Celtic False Quasi Heart" },
    [27] = { "5th Burning Ship Partial", X, 5 },
    [28] = { "5th Burning Ship Partial Mbar", X | BAR, 5 },
    [29] = { "5th Celtic Mbar", BAR, 5, X },
    [30] = { "5th Quasi Burning Ship", X, 5, Y | BAR },
    [31] = { "5th Quasi Perpendicular" },
    [32] = { "5th Quasi Heart" },
    [33] = { "SimonBrot 4th", .opcodes = "store absx absy mul sqr add" },
    [34] = { "4th Imag Quasi Perpendicular" },
    [35] = { "4th Real Quasi Perpendicular" },
    [36] = { "4th Real Quasi Heart" },
    [37] = { "4th Celtic Imag Quasi Perpendicular" },
    [38] = { "4th Celtic Real Quasi Perpendicular" },
    [39] = { "4th Celtic Real Quasi Heart" },
    [40] = { "SimonBrot 6th", .opcodes = "store absx absy mul store sqr mul add" },
    [41] = { "HPDZ Buffalo" },
    [42 ... 50] = { "TheRedshiftRider" },
    [51] = { "SimonBrot2 4th", .opcodes = "sqr store absx absy mul add" },
    [52 ... 53] = { "General Quadratic" },
    /* Mothbrot m×n is z^m·(|x| + i|y|)^n. One stored value serves if n / gcd(m, n) is 1, 2 or 4. */
    [54] = { "Mothbrot 1x1", .opcodes = "store absx absy mul add" },
    [55] = { "Mothbrot 1x2", .opcodes = "store absx absy sqr mul add" },
    [56] = { "Mothbrot 2x1", .opcodes = "store absx absy mul mul add" },
    [57] = { "Mothbrot 1x3" },
    [58] = { "Mothbrot 2x2", .opcodes = "store absx absy mul sqr add" },
    [59] = { "Mothbrot 3x1", .opcodes = "store absx absy mul mul mul add" },
    [60] = { "Mothbrot 1x4", .opcodes = "store absx absy sqr sqr mul add" },
    [61] = { "Mothbrot 2x3" },
    [62] = { "Mothbrot 3x2", .opcodes = "store absx absy sqr mul mul mul add" },
    [63] = { "Mothbrot 4x1", .opcodes = "store absx absy mul mul mul mul add" },
    [64] = { "Mothbrot 1x5" },
    [65] = { "Mothbrot 2x4", .opcodes = "store absx absy sqr mul sqr add" },
    [66] = { "Mothbrot 3x3", .opcodes = "store absx absy mul store sqr mul add" },
    [67] = { "Mothbrot 4x2", .opcodes = "store absx absy mul mul sqr add" },
    [68] = { "Mothbrot 5x1", .opcodes = "store absx absy mul mul mul mul mul add" },
};

/* The highest powers that it has code for. */
#define MANDELBROT_POWERS 10
#define OTHER_POWERS 5

#define OPENCL_STEPS 4 /* of a hybrid; only its CPU code draws a longer one */

struct settings {
    uint64_t type, power;
    bool use_hybrid;
    const char *hybrid;
};

#define KEY(...) SETTING(struct settings, __VA_ARGS__)

const struct param kfr_formula_keys[] = {
    KEY("FractalType", PARAM_COUNT, type, .fallback = "0"),
    KEY("Power", PARAM_COUNT, power, .fallback = "2", .min = 2, .max = FORMULA_MAX_DEGREE),
    KEY("UseHybridFormula", PARAM_SWITCH, use_hybrid, .fallback = "0"),
    KEY("HybridFormula", PARAM_TEXT, hybrid),
    { 0 },
};

static bool step_of_type(uint64_t number, unsigned power, struct formula_step *step)
{
    const struct fractal_type *type = &types[number];
    if (type->opcodes)
        return formula_parse_opcodes(type->opcodes, step, &(struct error){ 0 });
    if (type->power)
        *step = formula_power_step(type->before, type->power == ANY_POWER ? power : type->power,
                                   type->after);
    return type->power;
}

static bool refuse_type(const struct args *kept, uint64_t number, struct error *error)
{
    return location_refuse(
        "FractalType", args_find(kept, "FractalType")->text,
        number < COUNT_OF(types) ? types[number].name : "another kind of formula", error);
}

bool kfr_read_formula(const struct args *kept, struct formula_program *formula, struct error *error)
{
    struct settings settings = { 0 };
    if (!params_parse(kfr_formula_keys, kept, &settings, error))
        return false;
    formula->count = 1;
    bool has_type = settings.type < COUNT_OF(types) &&
                    step_of_type(settings.type, settings.power, formula->steps);
    if (settings.use_hybrid && settings.hybrid) {
        if (!hybrid_parse(settings.hybrid, formula, error))
            return !has_type && refuse_type(kept, settings.type, error); /* the better name */
    } else if (!has_type) {
        return refuse_type(kept, settings.type, error);
    }
    formula_simplify(formula);
    return true;
}

bool kfr_write_formula(FILE *file, const struct formula_program *formula)
{
    struct formula_step wanted = *formula_step_of(formula, 0), step;
    for (size_t type = 0; formula->count <= 1 && type < COUNT_OF(types); type++) {
        bool has_power = types[type].power != ANY_POWER ||
                         wanted.degree <= (type ? OTHER_POWERS : MANDELBROT_POWERS);
        if (has_power && step_of_type(type, wanted.degree, &step) &&
            memcmp(&step, &wanted, sizeof step) == 0) {
            fprintf(file, "FractalType: %zu\r\nPower: %u\r\n", type, step.degree);
            return true;
        }
    }
    char hybrid[HYBRID_TEXT_BYTES];
    if (!hybrid_print(formula, hybrid))
        return false;
    fprintf(file, "FractalType: 0\r\nPower: 2\r\nUseHybridFormula: 1\r\nHybridFormula: %s\r\n",
            hybrid);
    return formula->count <= OPENCL_STEPS;
}
