#include "formula/typed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/blob.h"
#include "formula/formula.h"
#include "params/param.h"

#define LEAST_CONVERGE 1e-12 /* f64 must tell a change of that size from its rounding */
#define MOST_CONVERGE 0.1

/* Of the 1023 octaves of a double, a power may take this many. Its derivative may take as many. */
#define POWER_OCTAVES 400

/* A critical point of degree d takes a distance r to rᵈ. A sample takes a hub where that would cost
 * it the first of these, and needs none where its neighbours would still be the second away. */
#define JOINING_OCTAVES 20
#define SHALLOW_OCTAVES 36

static const char *const step_variables[] = { "c", "z", "prev", NULL };
static const char *const start_variables[] = { "c", NULL };
static const char *const trap_variables[] = { "c", "z", NULL };

/* ---- What an expression is like ---- */

/* Of a fraction of polynomials in z and prev. Any other function keeps its argument's. */
struct degrees {
    double above, below;
};

static struct degrees degrees_after(enum expression_operation operation, struct degrees a,
                                    struct degrees b)
{
    switch (operation) {
    case DO_ADD:
    case DO_SUBTRACT:
        return (struct degrees){ fmax(a.above + b.below, b.above + a.below), a.below + b.below };
    case DO_MULTIPLY:
        return (struct degrees){ a.above + b.above, a.below + b.below };
    case DO_RECIP:
        return (struct degrees){ a.below, a.above };
    default:
        return a;
    }
}

/* The highest of any of its parts. No critical point has a higher one. */
static double degree_of(const struct expression *expression)
{
    struct degrees of[EXPRESSION_MAX_INSTRUCTIONS];
    double most = 1;
    for (uint32_t at = 0; at < expression->length; at++) {
        const struct instruction *its = &expression->code[at];
        of[at] = at < expression->leaves
                     ? (struct degrees){ its->operation == DO_VARIABLE && its->a != VARIABLE_C }
                     : degrees_after(its->operation, of[its->a], of[its->b]);
        most = fmax(most, fmax(of[at].above, of[at].below));
    }
    return most;
}

static double leverage_of(const struct expression *expression)
{
    double most = 1;
    for (size_t i = 0; i < COUNT_OF(expression->constants); i++)
        if (expression->constants[i] != 0)
            most = fmax(most, fmax(expression->constants[i], 1 / expression->constants[i]));
    return most;
}

/* exp and tanh take whole regions to one value, so with them no spacing is wide enough. A change
 * that decides convergence must stand clear of its rounding, too. */
static int32_t shallow_exponent_of(const struct typed_program *program, double degree)
{
    const struct expression *step = &program->steps[0];
    for (uint32_t at = 0; at < step->length; at++)
        if (step->code[at].operation == DO_EXP || step->code[at].operation == DO_TANH)
            return INT32_MAX;
    int32_t exponent = -(int32_t)(SHALLOW_OCTAVES / degree);
    return program->converge ? MAX(exponent, -SHALLOW_OCTAVES - ilogb(program->converge))
                             : exponent;
}

/* Whether it is analytic in its variables. */
static bool is_conformal(const struct expression *expression)
{
    enum { ANALYTIC = 1, CONJUGATE = 2 }; /* the ways in which a value depends on them */
    uint8_t ways[EXPRESSION_MAX_INSTRUCTIONS], last = 0;
    for (uint32_t at = 0; at < expression->length; at++) {
        const struct instruction *its = &expression->code[at];
        enum expression_operation operation = its->operation;
        last = operation > DO_CONSTANT ? ways[its->a] | ways[its->b] : operation == DO_VARIABLE;
        if (operation == DO_CONJ || operation == DO_FLIP)
            last = (last & ANALYTIC) << 1 | last >> 1;
        else if (last && (operation == DO_REAL || operation == DO_ABS || operation == DO_CABS))
            last = ANALYTIC | CONJUGATE;
        ways[at] = last;
    }
    return !(last & CONJUGATE);
}

/* ---- From an expression to a power between folds ---- */

static bool is_variable(const struct instruction *its, int variable)
{
    return its->operation == DO_VARIABLE && its->a == variable;
}

static bool is_nought(const struct expression *expression, const struct instruction *its)
{
    return its->operation == DO_CONSTANT && expression->constants[its->a] == 0;
}

/* Moves `at` down past folds and changes of sign, and returns their flags. */
static uint8_t take_flags(const struct expression *expression, int *at)
{
    for (uint8_t flags = 0;;) {
        const struct instruction *its = &expression->code[*at];
        bool negates =
            its->operation == DO_SUBTRACT && is_nought(expression, &expression->code[its->a]);
        uint8_t inner = negates                     ? OP_NEG_X | OP_NEG_Y
                        : its->operation == DO_CONJ ? OP_NEG_Y
                        : its->operation == DO_ABS  ? OP_ABS
                                                    : 0;
        if (!inner)
            return flags;
        flags = formula_compose_flags(inner, flags);
        *at = its->b;
    }
}

/* The power of `base` that it is, or more than any step's degree. */
static unsigned power_of(const struct expression *expression, int base, int last)
{
    unsigned powers[EXPRESSION_MAX_INSTRUCTIONS], too_high = FORMULA_MAX_DEGREE + 1;
    for (int at = 0; at <= last; at++) {
        const struct instruction *its = &expression->code[at];
        powers[at] = at == base ? 1
                     : its->operation == DO_MULTIPLY
                         ? MIN(powers[its->a] + powers[its->b], too_high)
                         : too_high;
    }
    return powers[last];
}

static bool find_steps(const struct expression *expression, struct formula_program *steps)
{
    const struct instruction *code = expression->code, *sum = &code[expression->length - 1];
    if (sum->operation != DO_ADD)
        return false;
    int top = is_variable(&code[sum->a], VARIABLE_C) ? sum->b : sum->a;
    if (!is_variable(&code[sum->a + sum->b - top], VARIABLE_C))
        return false;
    uint8_t after = take_flags(expression, &top);
    int base = top;
    while (code[base].operation == DO_MULTIPLY)
        base = code[base].a;
    unsigned power = power_of(expression, base, top);
    uint8_t before = take_flags(expression, &base);
    if (!is_variable(&code[base], VARIABLE_Z) || power < 2 || power > FORMULA_MAX_DEGREE)
        return false;
    *steps = (struct formula_program){ 1, { formula_power_step(before, power, after) } };
    formula_simplify(steps);
    return true;
}

/* ---- From opcodes to an expression ---- */

struct spelling {
    char text[EXPRESSION_MAX_LENGTH + 1];
};

/* Puts the text in place of each @ of the pattern, and `other` in place of each #. */
static bool rewrite(struct spelling *spelling, const char *pattern, const char *other)
{
    struct spelling made = { "" };
    for (size_t length = 0; *pattern; pattern++) {
        const char *part = *pattern == '@'   ? spelling->text
                           : *pattern == '#' ? other
                                             : (char[]){ *pattern, '\0' };
        length += snprintf(made.text + length, sizeof made.text - length, "%s", part);
        if (length >= sizeof made.text)
            return false;
    }
    *spelling = made;
    return true;
}

static bool spell_step(const struct formula_step *step, struct spelling *z)
{
    /* Each by its flags for x and y. */
    static const char *const folds[] = { "@", "(abs(real(@))+flip(imag(@)))",
                                         "(real(@)+flip(abs(imag(@))))", "abs(@)" };
    static const char *const signs[] = { "@", "(-conj(@))", "conj(@)", "(-@)" };
    static const char *const actions[] = {
        [OP_ADD] = "@+c", [OP_SQR] = "sqr(@)", [OP_MUL] = "(@*#)", [OP_STORE] = "@"
    };
    struct spelling stored = *z = (struct spelling){ "z" };
    for (const uint8_t *op = step->code;; op++) {
        if (!rewrite(z, folds[*op / OP_ABS_X % 4], "") ||
            !rewrite(z, signs[*op / OP_NEG_X % 4], "") ||
            !rewrite(z, actions[op_action(*op)], stored.text))
            return false;
        if (op_action(*op) == OP_STORE)
            stored = *z;
        if (op_action(*op) == OP_ADD)
            return true;
    }
}

/* ---- Choosing ---- */

/* Each but the first may be NULL. */
struct formula_wording {
    const char *formula, *start, *converge, *trap, *bailout;
};

#define FIELD(name) offsetof(struct formula_wording, name)

/* Each operation lists those that it takes, with their help. */
static const struct param wording_params[] = {
    { "formula", PARAM_TEXT, FIELD(formula), "mandelbrot" },
    { "start", PARAM_TEXT, FIELD(start) },
    { "converge", PARAM_TEXT, FIELD(converge) },
    { "trap", PARAM_TEXT, FIELD(trap) },
    { "bailout", PARAM_TEXT, FIELD(bailout) },
    { 0 },
};

static bool is_off(const char *text)
{
    return text && strcasecmp(text, "off") == 0;
}

static bool parse_converge(double *converge, const char *text, struct error *error)
{
    char *end = NULL;
    *converge = 0;
    if (!text || is_off(text))
        return true;
    *converge = strtod(text, &end);
    return (!*end && *converge >= LEAST_CONVERGE && *converge <= MOST_CONVERGE) ||
           fail(error, STATUS_INVALID,
                "converge must be off or a number from %g to %g, not '%.64s'", LEAST_CONVERGE,
                MOST_CONVERGE, text);
}

static bool parse_into(struct expression *expression, char *copy, const char *text,
                       const char *name, const char *const *variables, struct error *error)
{
    if (!expression_parse(expression, text, name, variables, error))
        return false;
    stpncpy(copy, text, EXPRESSION_MAX_LENGTH);
    return true;
}

/* No name or opcode has any of these. */
bool formula_is_expression(const char *text)
{
    return strpbrk(text, "zZ()*/^+");
}

static bool parse_trap(struct expression *trap, const char *text, struct error *error)
{
    return !text || is_off(text) || expression_parse(trap, text, "trap", trap_variables, error);
}

bool formula_check_trap(const char *text, struct error *error)
{
    return parse_trap(&(struct expression){ 0 }, text, error);
}

/* All but the step, unless a name brings that too. */
static bool parse_settings(struct typed_formula *typed, const struct named_formula *named,
                           const struct formula_wording *wording, struct error *error)
{
    struct typed_program *program = &typed->program;
    const char *start = wording->start          ? wording->start
                        : named && named->start ? named->start
                                                : "0";
    typed->name = named ? named->name : NULL;
    typed->bailout = named ? named->bailout : 0;
    return parse_into(&program->start, typed->start, start, "start", start_variables, error) &&
           parse_converge(&program->converge,
                          wording->converge || !named ? wording->converge : named->converge,
                          error) &&
           parse_trap(&program->trap, wording->trap, error);
}

static bool is_plain(const struct typed_program *program, const struct formula_wording *wording)
{
    const struct expression *start = &program->start;
    return start->length == 1 && is_nought(start, start->code) && !program->converge &&
           !is_off(wording->bailout);
}

static bool parse_steps_as_typed(struct typed_formula *typed, const struct formula_program *steps,
                                 struct error *error)
{
    if (steps->count > 1)
        typed->program.hybrid = *steps;
    for (uint32_t phase = 0; phase < formula_phases(steps); phase++) {
        struct spelling spelling;
        if (!spell_step(formula_step_of(steps, phase), &spelling) ||
            !parse_into(&typed->program.steps[phase], typed->text, spelling.text, "formula",
                        step_variables, error))
            return fail(error, STATUS_INVALID,
                        "a step with so many folds cannot go with start, converge, trap or "
                        "bailout=off");
    }
    return true;
}

/* Fills in what follows from the expressions, and gives their highest degree. */
static double analyse(struct typed_formula *typed)
{
    struct typed_program *program = &typed->program;
    double degree = 1;
    program->is_conformal = is_conformal(&program->start);
    typed->leverage = leverage_of(&program->start);
    for (uint32_t phase = 0; phase < formula_phases(&program->hybrid); phase++) {
        const struct expression *step = &program->steps[phase];
        degree = fmax(degree, degree_of(step));
        program->is_conformal &= is_conformal(step);
        program->longest_step = MAX(program->longest_step, step->length);
        typed->leverage = fmax(typed->leverage, leverage_of(step));
    }
    program->plain_range = (int32_t)ceil(POWER_OCTAVES / degree);
    program->joining_exponent = -(int32_t)ceil(JOINING_OCTAVES / fmax(degree, 2));
    program->shallow_exponent = shallow_exponent_of(program, fmax(degree, 2));
    return degree;
}

static bool choose(struct formula_program *steps, struct blob **blob,
                   const struct formula_wording *wording, struct error *error)
{
    struct typed_formula typed;
    memset(&typed, 0, sizeof typed);
    struct typed_program *program = &typed.program;
    const struct named_formula *named = formula_find_typed(wording->formula);
    const char *text = named ? named->equation : wording->formula;
    if (!(formula_is_expression(text)
              ? parse_into(program->steps, typed.text, text, "formula", step_variables, error)
              : formula_parse(text, steps, error)) ||
        !parse_settings(&typed, named, wording, error))
        return false;
    program->has_steps = is_plain(program, wording) &&
                         (!formula_is_expression(text) || find_steps(program->steps, steps));
    if (program->has_steps && !program->trap.length)
        return true;
    if (!formula_is_expression(text) && !parse_steps_as_typed(&typed, steps, error))
        return false;

    unsigned power = (unsigned)fmin(fmax(analyse(&typed), 2), TYPED_MAX_DEGREE);
    if (!program->has_steps)
        *steps = (struct formula_program){
            1, { formula_power_step(program->is_conformal ? 0 : OP_ABS, power, 0) }
        };
    return (*blob = blob_copy(&typed, sizeof typed, error));
}

bool formula_choose(struct formula_program *steps, struct blob **blob, const struct args *args,
                    struct error *error)
{
    struct formula_wording wording = { 0 };
    *blob = NULL;
    return params_parse(wording_params, args, &wording, error) &&
           choose(steps, blob, &wording, error);
}

double formula_bailout(const struct blob *blob, const struct args *args, double parsed)
{
    const struct typed_formula *typed = typed_formula_of(blob);
    return typed && typed->bailout && !args_find(args, "bailout") ? typed->bailout : parsed;
}

bool formula_needs_typing(const struct blob *blob)
{
    return blob && !typed_formula_of(blob)->program.has_steps;
}

const struct typed_formula *typed_formula_of(const struct blob *blob)
{
    return blob ? blob->data : NULL;
}

bool typed_formulas_agree(const struct blob *a, const struct blob *b)
{
    return a && b ? memcmp(a->data, b->data, a->size) == 0 : a == b;
}

const char *formula_spelling(const struct formula_program *steps, const struct blob *blob,
                             char *text)
{
    const struct typed_formula *typed = typed_formula_of(blob);
    if (formula_needs_typing(blob) && !typed->program.hybrid.count)
        return typed->name ? typed->name : typed->text;
    formula_print(formula_needs_typing(blob) ? &typed->program.hybrid : steps, text);
    return text;
}
