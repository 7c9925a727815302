#include "formats/location/hybrid.h"

#include <stdlib.h>

#include "formats/location/programs.h"
#include "formula/formula.h"

enum { MODE_ADD, MODE_SUBTRACT, MODE_MULTIPLY };

/* factor·(z with the flags applied)^power */
struct term {
    uint8_t flags;
    unsigned power;
    double factor_re, factor_im;
};

static const uint8_t flags_in_order[] = { OP_ABS_X, OP_ABS_Y, OP_NEG_X, OP_NEG_Y };

/* Takes the separator and the number after it. */
static bool take_number(const char **text, char separator, double *number)
{
    char *end;
    if (**text != separator)
        return false;
    *number = strtod(*text + 1, &end);
    bool taken = end > *text + 1;
    *text = end;
    return taken;
}

static bool is_count(double number, unsigned most)
{
    return number >= 0 && number <= most && number == (unsigned)number;
}

static bool take_term(const char **text, char separator, struct term *term)
{
    double fields[7];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!take_number(text, i ? ',' : separator, &fields[i]))
            return false;
    if (!is_count(fields[4], FORMULA_MAX_DEGREE))
        return false;
    *term = (struct term){ 0, (unsigned)fields[4], fields[5], fields[6] };
    for (size_t i = 0; i < COUNT_OF(flags_in_order); i++)
        term->flags |= fields[i] ? flags_in_order[i] : 0;
    return true;
}

static bool emit(struct assembler *step, uint8_t instruction)
{
    return assembler_add(step, instruction, &(struct error){ 0 });
}

static bool emit_power(struct assembler *step, unsigned power)
{
    if (power < 2)
        return power == 1;
    struct formula_step code = formula_power_step(0, power, 0);
    for (const uint8_t *op = code.code; *op != OP_ADD; op++)
        if (!emit(step, *op))
            return false;
    return true;
}

/* There is one stored value. So a's flags must be b's and then others, and a can only be squared:
 * aᵐ·bⁿ = (a^(m/g)·b^(n/g))^g, where g is the odd part of m. */
static bool emit_product(struct assembler *step, struct term a, struct term b)
{
    unsigned squarings = __builtin_ctz(a.power), g = a.power >> squarings;
    uint8_t others = 0;
    while (others <= OP_FLAGS && formula_compose_flags(b.flags, others) != a.flags)
        others += OP_ABS_X;
    if (others > OP_FLAGS || b.power % g)
        return false;
    struct assembler trial = *step;
    bool fits = emit(&trial, b.flags | OP_STORE);
    assembler_add_flags(&trial, others);
    for (unsigned i = 0; i < squarings + b.power / g; i++)
        fits = fits && emit(&trial, i < squarings ? OP_SQR : OP_MUL);
    if (!fits || !emit_power(&trial, g))
        return false;
    *step = trial;
    return true;
}

static bool take_line(const char **text, struct assembler *step)
{
    struct term one, two;
    double mode;
    if (!take_term(text, '|', &one) || !take_term(text, ';', &two) ||
        !take_number(text, ';', &mode))
        return false;
    bool is_product = mode == MODE_MULTIPLY;
    if (!is_product && ((mode != MODE_ADD && mode != MODE_SUBTRACT) || two.factor_re != 0))
        return false;
    double factor = one.factor_re * (is_product ? two.factor_re : 1);
    if (fabs(factor) != 1 || one.factor_im != 0 || two.factor_im != 0 || !one.power)
        return false;

    bool done;
    if (is_product && two.power && one.flags != two.flags) {
        done = emit_product(step, one, two) || emit_product(step, two, one);
    } else {
        unsigned power = one.power + (is_product ? two.power : 0);
        assembler_add_flags(step, one.flags);
        done = power <= FORMULA_MAX_DEGREE && emit_power(step, power);
    }
    assembler_add_flags(step, factor < 0 ? OP_NEG_X | OP_NEG_Y : 0);
    return done;
}

static bool take_stanza(const char **text, struct formula_program *formula)
{
    double repeats;
    struct assembler step = assembler_start();
    if (!take_number(text, '/', &repeats) || !repeats ||
        !is_count(repeats, FORMULA_MAX_STEPS - formula->count))
        return false;
    while (**text == '|')
        if (!take_line(text, &step))
            return false;
    if (!emit(&step, OP_ADD))
        return false;
    for (unsigned i = 0; i < (unsigned)repeats; i++)
        formula->steps[formula->count++] = step.step;
    return true;
}

bool hybrid_parse(const char *text, struct formula_program *formula, struct error *error)
{
    const char *at = text + 1;
    bool done = *text == '0'; /* the loop starts with the first stanza */
    *formula = (struct formula_program){ 0 };
    while (done && (*at || !formula->count))
        done = take_stanza(&at, formula);
    return done || location_refuse("HybridFormula", text,
                                   "more than 16 steps of powers, products and signs", error);
}

static char *put_term(char *end, char separator, uint8_t flags, unsigned power)
{
    *end++ = separator;
    for (size_t i = 0; i < COUNT_OF(flags_in_order); i++)
        end += sprintf(end, "%d,", (flags & flags_in_order[i]) != 0);
    return end + sprintf(end, "%u,%d,0", power, power != 0);
}

/* Whether a mul from here on reads what is stored now. */
static bool reads_stored(const uint8_t *op)
{
    while (op_action(*op) == OP_SQR)
        op++;
    return op_action(*op) == OP_MUL;
}

/* A line takes the instructions up to the next one with flags, or the next store. Its value is
 * aᵐ·bⁿ, where b is what was stored and a is b with the flags that follow the store. */
static bool put_line(const uint8_t **code, char **end)
{
    const uint8_t *op = *code;
    uint8_t b = op_action(*op) == OP_STORE ? *op++ & OP_FLAGS : 0;
    uint8_t a = formula_compose_flags(b, *op & OP_FLAGS);
    unsigned m = 1, n = 0;
    for (bool more = op_action(*op) != OP_ADD; more; op++, more = *op == OP_SQR || *op == OP_MUL) {
        m *= op_action(*op) == OP_SQR ? 2 : 1;
        n = op_action(*op) == OP_SQR ? 2 * n : n + 1;
    }
    if (a == b)
        m += n, n = 0;
    *end = put_term(put_term(*end, '|', a, m), ';', n ? b : 0, n);
    *end += sprintf(*end, ";%d", n ? MODE_MULTIPLY : MODE_ADD);
    *code = op;
    return !reads_stored(op);
}

bool hybrid_print(const struct formula_program *formula, char text[HYBRID_TEXT_BYTES])
{
    text += sprintf(text, "0");
    for (uint32_t phase = 0; phase < formula->count; phase++) {
        const uint8_t *op = formula->steps[phase].code;
        text += sprintf(text, "/1");
        while (op_action(*op) != OP_ADD)
            if (!put_line(&op, &text))
                return false;
        if (*op & OP_FLAGS)
            put_line(&op, &text);
    }
    return true;
}
