#include "formula/formula.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ABS_BOTH (OP_ABS_X | OP_ABS_Y)
#define SPACES " \t\r\n"

/* The typed ones come last. */
const struct named_formula named_formulas[] = {
    { "mandelbrot", "Mandelbrot", "zᵖ + c", 0, 0, "-0.5", "0", "3" },
    { "burning-ship", "Burning Ship", "(|x| + i|y|)ᵖ + c", ABS_BOTH, 0, "-0.4", "-0.55", "3",
      true },
    { "tricorn", "Tricorn", "(x − iy)ᵖ + c", OP_NEG_Y, 0, "-0.3", "0", "4" },
    { "perpendicular", "Perpendicular", "(|x| − iy)ᵖ + c", OP_ABS_X | OP_NEG_Y, 0, "-0.5", "0",
      "3" },
    { "celtic", "Celtic", "|Re zᵖ| + i Im zᵖ + c", 0, OP_ABS_X, "-0.7", "0", "4" },
    { "buffalo", "Buffalo", "|Re zᵖ| + i|Im zᵖ| + c", 0, ABS_BOTH, "-0.7", "-0.6", "3", true },
    { "newton", "Newton", "z - (z^3 - 1)/(3*z^2)", 0, 0, "0", "0", "3", false, "c", "1e-6",
      INFINITY },
    { "nova", "Nova", "z - (z^3 - 1)/(3*z^2) + c", 0, 0, "-0.45", "0", "1.6", false, "1", "1e-6",
      INFINITY },
    { "magnet", "Magnet", "((z^2 + c - 1)/(2*z + c - 2))^2", 0, 0, "1.3", "0", "5", false, "0",
      "1e-6", 256 },
    { "phoenix", "Phoenix", "z^2 + c - 0.5*prev", 0, 0, "-0.85", "0", "2.2", false, "0", "off",
      256 },
    { "lambda", "Lambda", "c*z*(1 - z)", 0, 0, "1", "0", "3.8", false, "0.5", "off", 256 },
    { "sine", "Sine", "c*sin(z)", 0, 0, "0", "0", "5", false, "pi/2", "off", 50 },
    { 0 },
};

static const char *const action_names[] = {
    [OP_ADD] = "add", [OP_SQR] = "sqr", [OP_MUL] = "mul", [OP_STORE] = "store"
};

/* In the order in which an instruction applies them. */
static const struct {
    const char *name;
    uint8_t flag;
} flags[] = {
    { "absx", OP_ABS_X },
    { "absy", OP_ABS_Y },
    { "negx", OP_NEG_X },
    { "negy", OP_NEG_Y },
};

struct word {
    const char *start;
    int length;
};

/* Moves past the next word of the step, which is empty at a comma or the end. */
static struct word next_word(const char **text)
{
    const char *start = *text + strspn(*text, SPACES);
    *text = start + strcspn(start, SPACES ",");
    return (struct word){ start, (int)MIN(*text - start, 64) };
}

static bool word_is(struct word word, const char *name)
{
    return strncasecmp(word.start, name, word.length) == 0 && !name[word.length];
}

/* The instruction of one opcode, or -1. */
static int find_opcode(struct word word)
{
    for (size_t i = 0; i < COUNT_OF(action_names); i++)
        if (word_is(word, action_names[i]))
            return (int)i;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (word_is(word, flags[i].name))
            return flags[i].flag;
    return -1;
}

static bool parse_opcodes(const char **text, struct formula_step *step, struct error *error)
{
    struct assembler a = assembler_start();
    for (int opcode = -1; opcode != OP_ADD;) {
        struct word word = next_word(text);
        if (!word.length)
            return fail(error, STATUS_INVALID, "opcodes must end in 'add'");
        opcode = find_opcode(word);
        if (opcode < 0)
            return fail(error, STATUS_INVALID,
                        "'%.*s' is not one of the opcodes store, sqr, mul, absx, absy, negx, negy "
                        "and add",
                        word.length, word.start);
        if (opcode != (int)op_action(opcode))
            assembler_add_flags(&a, opcode);
        else if (!assembler_add(&a, opcode, error))
            return false;
    }
    *step = a.step;
    return true;
}

bool formula_parse_opcodes(const char *text, struct formula_step *step, struct error *error)
{
    return parse_opcodes(&text, step, error) &&
           (!text[strspn(text, SPACES)] || fail(error, STATUS_INVALID, "'add' must come last"));
}

static bool refuse_name(struct word name, struct error *error)
{
    char list[256], *end = list;
    for (const struct named_formula *named = named_formulas; named->name; named++)
        end = stpcpy(stpcpy(end, named->name), ", ");
    return fail(error, STATUS_INVALID,
                "'%.*s' is not one of %sor opcodes such as 'absx sqr add', or an expression in z",
                name.length, name.start, list);
}

static bool parse_named(struct word word, struct formula_step *step, struct error *error)
{
    const char *colon = memchr(word.start, ':', word.length), *end = word.start + word.length;
    struct word name = { word.start, colon ? (int)(colon - word.start) : word.length };
    const struct named_formula *named = named_formulas;
    while (named->name && !word_is(name, named->name))
        named++;
    if (!named->name)
        return refuse_name(name, error);
    if (named->start)
        return fail(error, STATUS_INVALID, "%s takes no power, and cannot be part of a hybrid",
                    named->name);

    unsigned long power = 2;
    if (colon) {
        char *stop = NULL;
        power = isdigit((uint8_t)colon[1]) ? strtoul(colon + 1, &stop, 10) : 0;
        if (stop != end || power < 2 || power > FORMULA_MAX_DEGREE)
            return fail(error, STATUS_INVALID,
                        "the power must be a whole number from 2 to %d, not '%.*s'",
                        FORMULA_MAX_DEGREE, (int)(end - colon - 1), colon + 1);
    }
    *step = formula_power_step(named->before, power, named->after);
    return true;
}

const struct named_formula *formula_find_typed(const char *text)
{
    struct word word = next_word(&text);
    for (const struct named_formula *named = named_formulas; named->name; named++)
        if (named->start && word_is(word, named->name) && !text[strspn(text, SPACES)])
            return named;
    return NULL;
}

static bool parse_step(const char **text, struct formula_step *step, struct error *error)
{
    struct word first = next_word(&(const char *){ *text });
    if (!first.length)
        return fail(error, STATUS_INVALID, "it is empty");
    if (!(find_opcode(first) >= 0 ? parse_opcodes(text, step, error)
                                  : parse_named(next_word(text), step, error)))
        return false;
    struct word extra = next_word(text);
    return !extra.length || fail(error, STATUS_INVALID, "a comma must come before '%.*s'",
                                 extra.length, extra.start);
}

bool formula_parse(const char *text, struct formula_program *formula, struct error *error)
{
    struct formula_program read = { 0 };
    do {
        if (read.count == FORMULA_MAX_STEPS)
            return fail(error, STATUS_INVALID, "formula has more than %d steps", FORMULA_MAX_STEPS);
        if (!parse_step(&text, &read.steps[read.count++], error)) {
            error_prefix(error, "formula, step %u: ", read.count);
            return false;
        }
    } while (*text++ == ',');
    formula_simplify(&read);
    *formula = read;
    return true;
}

char *formula_print_opcodes(const struct formula_step *step, char *end)
{
    for (const uint8_t *op = step->code;; op++) {
        for (size_t i = 0; i < COUNT_OF(flags); i++)
            if (*op & flags[i].flag)
                end = stpcpy(stpcpy(end, flags[i].name), " ");
        end = stpcpy(end, action_names[op_action(*op)]);
        if (op_action(*op) == OP_ADD)
            return end;
        *end++ = ' ';
    }
}

static char *print_step(const struct formula_step *step, char *end)
{
    for (const struct named_formula *named = named_formulas; !named->start; named++) {
        struct formula_step meant = formula_power_step(named->before, step->degree, named->after);
        if (memcmp(step, &meant, sizeof meant) == 0)
            return step->degree == 2 ? stpcpy(end, named->name)
                                     : end + sprintf(end, "%s:%u", named->name, step->degree);
    }
    return formula_print_opcodes(step, end);
}

void formula_print(const struct formula_program *formula, char text[FORMULA_TEXT_BYTES])
{
    for (uint32_t phase = 0; phase < formula_phases(formula); phase++)
        text = print_step(formula_step_of(formula, phase), stpcpy(text, phase ? "," : ""));
}
