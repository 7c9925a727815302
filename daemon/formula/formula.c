#include "formula/formula.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ABS_BOTH (OP_ABS_X | OP_ABS_Y)
#define SPACES " \t\r\n"

const struct named_formula named_formulas[] = {
    { "mandelbrot", "Mandelbrot", "zᵖ + c", 0, 0, "-0.5", "0", "3" },
    { "burning-ship", "Burning Ship", "(|x| + i|y|)ᵖ + c", ABS_BOTH, 0, "-0.4", "-0.55", "3",
      true },
    { "tricorn", "Tricorn", "(x − iy)ᵖ + c", OP_NEG_Y, 0, "-0.3", "0", "4" },
    { "perpendicular", "Perpendicular", "(|x| − iy)ᵖ + c", OP_ABS_X | OP_NEG_Y, 0, "-0.5", "0",
      "3" },
    { "celtic", "Celtic", "|Re zᵖ| + i Im zᵖ + c", 0, OP_ABS_X, "-0.7", "0", "4" },
    { "buffalo", "Buffalo", "|Re zᵖ| + i|Im zᵖ| + c", 0, ABS_BOTH, "-0.7", "-0.6", "3", true },
    { 0 },
};

static const char *const action_names[] = {
    [OP_ADD] = "add", [OP_SQR] = "sqr", [OP_MUL] = "mul", [OP_STORE] = "store"
};

/* In the order in which an instruction applies them. */
static const struct {
    const char *name;
    uint8_t flag, cancels;
} flags[] = {
    { "absx", OP_ABS_X, OP_ABS_X | OP_NEG_X },
    { "absy", OP_ABS_Y, OP_ABS_Y | OP_NEG_Y },
    { "negx", OP_NEG_X },
    { "negy", OP_NEG_Y },
};

struct formula_step formula_power_step(uint8_t before, unsigned power, uint8_t after)
{
    struct formula_step step = { .degree = (uint8_t)power };
    uint8_t *code = step.code;
    if (power & (power - 1))
        *code++ = OP_STORE;
    for (int bit = 30 - __builtin_clz(power); bit >= 0; bit--) {
        *code++ = OP_SQR;
        if (power >> bit & 1)
            *code++ = OP_MUL;
    }
    *code = after | OP_ADD;
    step.code[0] |= before;
    return step;
}

static bool same_step(const struct formula_step *a, const struct formula_step *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* The flags that do `first` and then `second`. An abs forgets any sign before it. */
static uint8_t compose_flags(uint8_t first, uint8_t second)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (second & flags[i].flag)
            first = (first & ~flags[i].cancels) ^ flags[i].flag;
    return first;
}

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
    return strncmp(word.start, name, word.length) == 0 && !name[word.length];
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

struct assembler {
    struct formula_step step;
    unsigned length;
    uint8_t flags; /* that wait for an action */
    unsigned stored_degree;
    int unread_store; /* where the last store is, or -1 once a mul has read it */
};

/* Keeps the step within FORMULA_MAX_INSTRUCTIONS, and gives equal steps equal bytes. */
static void drop_unread_store(struct assembler *a)
{
    if (a->unread_store < 0)
        return;
    uint8_t *store = a->step.code + a->unread_store, *end = a->step.code + --a->length;
    uint8_t before = *store & ~OP_STORE;
    memmove(store, store + 1, end - store);
    *end = 0;
    if (store == end)
        a->flags = compose_flags(before, a->flags);
    else
        *store = compose_flags(before, *store) | op_action(*store);
    a->unread_store = -1;
}

static bool assemble(struct assembler *a, enum formula_action action, struct error *error)
{
    unsigned degree = a->step.degree;
    if (action == OP_SQR) {
        degree *= 2;
    } else if (action == OP_MUL) {
        if (!a->stored_degree)
            return fail(error, STATUS_INVALID, "'mul' needs a 'store' before it");
        degree += a->stored_degree;
        a->unread_store = -1;
    } else {
        drop_unread_store(a);
        if (action == OP_STORE)
            a->stored_degree = degree, a->unread_store = (int)a->length;
    }
    if (degree > FORMULA_MAX_DEGREE)
        return fail(error, STATUS_INVALID, "its degree passes %d", FORMULA_MAX_DEGREE);
    a->step.degree = (uint8_t)degree;
    a->step.code[a->length++] = a->flags | action;
    a->flags = 0;
    return true;
}

static bool parse_opcodes(const char **text, struct formula_step *step, struct error *error)
{
    struct assembler a = { .step.degree = 1, .unread_store = -1 };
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
            a.flags = compose_flags(a.flags, opcode);
        else if (!assemble(&a, opcode, error))
            return false;
    }
    if (a.step.degree < 2)
        return fail(error, STATUS_INVALID, "its degree is 1; it needs a 'sqr' or a 'mul'");
    *step = a.step;
    return true;
}

static bool refuse_name(struct word name, struct error *error)
{
    char list[256], *end = list;
    for (const struct named_formula *named = named_formulas; named->name; named++)
        end = stpcpy(stpcpy(end, named->name), ", ");
    return fail(error, STATUS_INVALID, "'%.*s' is not one of %sor opcodes such as 'absx sqr add'",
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

static bool repeats_after(const struct formula_program *formula, uint32_t period)
{
    for (uint32_t i = 0; i < formula->count; i++)
        if (!same_step(&formula->steps[i], &formula->steps[(i + period) % formula->count]))
            return false;
    return true;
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

    uint32_t period = 1;
    while (!repeats_after(&read, period))
        period++;
    struct formula_step square = formula_power_step(0, 2, 0);
    *formula = (struct formula_program){ 0 };
    if (period > 1 || !same_step(read.steps, &square))
        formula->count = period;
    memcpy(formula->steps, read.steps, formula->count * sizeof *read.steps);
    return true;
}

static struct formula_step step_of(const struct formula_program *formula, uint32_t phase)
{
    return formula_is_quadratic(formula) ? formula_power_step(0, 2, 0) : formula->steps[phase];
}

static char *print_opcodes(const struct formula_step *step, char *end)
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
    for (const struct named_formula *named = named_formulas; named->name; named++) {
        struct formula_step meant = formula_power_step(named->before, step->degree, named->after);
        if (same_step(step, &meant))
            return step->degree == 2 ? stpcpy(end, named->name)
                                     : end + sprintf(end, "%s:%u", named->name, step->degree);
    }
    return print_opcodes(step, end);
}

void formula_print(const struct formula_program *formula, char text[FORMULA_TEXT_BYTES])
{
    for (uint32_t phase = 0; phase < formula_phases(formula); phase++) {
        struct formula_step step = step_of(formula, phase);
        text = print_step(&step, stpcpy(text, phase ? "," : ""));
    }
}

void formula_print_opcodes(const struct formula_program *formula, uint32_t phase,
                           char text[FORMULA_TEXT_BYTES])
{
    struct formula_step step = step_of(formula, phase);
    print_opcodes(&step, text);
}
