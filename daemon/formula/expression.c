#include "formula/expression.h"

#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formula/layout.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

/* The number of the instruction that computes a value, or this once the parser has failed. */
enum { FAILED = -1 };

struct parser {
    const char *text, *next;
    const char *const *variables;
    struct expression *made;
    const char *spellings[EXPRESSION_MAX_CONSTANTS]; /* NULL for a small whole number */
    int constants, nesting;
    const char *source; /* the token that instructions are being made for */
    struct error *error;
};

/* ---- Tokens ---- */

static size_t decimal_length(const char *text)
{
    size_t whole = strspn(text, DIGITS), length = whole;
    if (text[length] == '.')
        length += 1 + strspn(text + length + 1, DIGITS);
    if (!whole && length < 2)
        return 0;
    if (tolower((uint8_t)text[length]) != 'e')
        return length;
    size_t sign = text[length + 1] == '+' || text[length + 1] == '-';
    size_t digits = strspn(text + length + 1 + sign, DIGITS);
    return digits ? length + 1 + sign + digits : length;
}

int expression_token_length(const char *text)
{
    int length = (int)decimal_length(text);
    if (length || !*text)
        return length;
    bool is_name = isalpha((uint8_t)*text);
    do /* or the rest of a character in UTF-8 */
        length++;
    while (is_name ? isalnum((uint8_t)text[length]) : (text[length] & 0xc0) == 0x80);
    return length;
}

static bool token_is(const char *token, const char *name)
{
    size_t length = expression_token_length(token);
    return strncasecmp(token, name, length) == 0 && !name[length];
}

static const char *take_token(struct parser *p)
{
    const char *token = p->next;
    p->next += expression_token_length(token);
    p->next += strspn(p->next, SPACES);
    return token;
}

/* The token if it is one of these signs, or NULL. */
static const char *take_sign(struct parser *p, const char *signs)
{
    return *p->next && strchr(signs, *p->next) ? take_token(p) : NULL;
}

/* What comes before an error is ASCII, so bytes are columns. */
static int fail_at(struct parser *p, const char *token)
{
    error_prefix(p->error, "column %d: ", (int)(token - p->text) + 1);
    return FAILED;
}

static int expected(struct parser *p, const char *what)
{
    int length = MIN(expression_token_length(p->next), 40);
    if (length)
        error_set(p->error, STATUS_INVALID, "expected %s, not '%.*s'", what, length, p->next);
    else
        error_set(p->error, STATUS_INVALID, "expected %s, but the text ends", what);
    return fail_at(p, p->next);
}

static int past_limit(struct parser *p, const char *token, int limit, const char *of_what)
{
    error_set(p->error, STATUS_INVALID, "an expression has at most %d %s", limit, of_what);
    return fail_at(p, token);
}

/* ---- Instructions ---- */

/* A value that has been computed already is used again. */
static int emit(struct parser *p, enum expression_operation operation, int a, int b)
{
    struct expression *made = p->made;
    if (a == FAILED || b == FAILED)
        return FAILED;
    for (uint32_t at = 0; at < made->length; at++)
        if (made->code[at].operation == operation && made->code[at].a == a && made->code[at].b == b)
            return (int)at;
    if (made->length == EXPRESSION_MAX_INSTRUCTIONS)
        return past_limit(p, p->source, EXPRESSION_MAX_INSTRUCTIONS, "operations");
    made->code[made->length] =
        (struct instruction){ operation, a, b, .column = p->source - p->text + 1 };
    return (int)made->length++;
}

static int apply(struct parser *p, enum expression_operation function, int a)
{
    return emit(p, function, a, a);
}

/* Two spellings may round to one double and yet differ. */
static bool is_same_spelling(const char *a, const char *b)
{
    if (!a || !b)
        return a == b;
    int length = expression_token_length(a);
    return length == expression_token_length(b) && strncasecmp(a, b, length) == 0;
}

static int constant(struct parser *p, double value, const char *spelling)
{
    int at = 0;
    while (at < p->constants &&
           !(p->made->constants[at] == value && is_same_spelling(p->spellings[at], spelling)))
        at++;
    if (at == EXPRESSION_MAX_CONSTANTS)
        return past_limit(p, p->source, EXPRESSION_MAX_CONSTANTS, "different numbers");
    p->constants = MAX(p->constants, at + 1);
    p->made->constants[at] = value;
    p->spellings[at] = spelling;
    return emit(p, DO_CONSTANT, at, spelling != NULL);
}

static int whole_number(struct parser *p, int value)
{
    return constant(p, value, NULL);
}

static int negated(struct parser *p, int a)
{
    return a == FAILED ? a : emit(p, DO_SUBTRACT, whole_number(p, 0), a);
}

static int whole_power(struct parser *p, int base, int power)
{
    if (power < 0)
        return apply(p, DO_RECIP, whole_power(p, base, -power));
    if (power <= 1)
        return power ? base : whole_number(p, 1);
    int half = whole_power(p, base, power / 2), square = emit(p, DO_MULTIPLY, half, half);
    return power % 2 ? emit(p, DO_MULTIPLY, square, base) : square;
}

/* ---- Functions ---- */

/* Each is up to three operations in turn. */
static const struct function {
    const char *name;
    uint8_t steps[3];
} functions[] = {
    { "sqr", { DO_MULTIPLY } },
    { "recip", { DO_RECIP } },
    { "conj", { DO_CONJ } },
    { "real", { DO_REAL } },
    { "imag", { DO_FLIP, DO_REAL } },
    { "flip", { DO_FLIP } },
    { "abs", { DO_ABS } },
    { "cabs", { DO_CABS } },
    { "arg", { DO_LOG_BASE, DO_FLIP, DO_REAL } },
    { "exp", { DO_EXP } },
    { "log", { DO_LOG } },
    { "sqrt", { DO_SQRT } },
    { "sin", { DO_FLIP, DO_SINH, DO_FLIP } }, /* since flip(a) = i·ā */
    { "cos", { DO_FLIP, DO_COSH, DO_CONJ } },
    { "tan", { DO_FLIP, DO_TANH, DO_FLIP } },
    { "sinh", { DO_SINH } },
    { "cosh", { DO_COSH } },
    { "tanh", { DO_TANH } },
};

static const struct function *find_function(const char *token)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (token_is(token, functions[i].name))
            return &functions[i];
    return NULL;
}

static int call(struct parser *p, const struct function *function, int a)
{
    for (size_t i = 0; i < COUNT_OF(function->steps) && function->steps[i]; i++)
        a = apply(p, function->steps[i], a);
    return a;
}

/* ---- The grammar ---- */

static int parse_sum(struct parser *);

static int parse_brackets(struct parser *p)
{
    if (!take_sign(p, "("))
        return expected(p, "'('");
    int inside = parse_sum(p);
    return inside == FAILED || take_sign(p, ")") ? inside : expected(p, "an operator or ')'");
}

static int parse_decimal(struct parser *p)
{
    const char *token = p->source = take_token(p);
    char digits[EXPRESSION_MAX_LENGTH + 1];
    snprintf(digits, sizeof digits, "%.*s", expression_token_length(token), token);
    double value = strtod(digits, NULL);
    bool is_nought = strspn(digits, "0.") == strcspn(digits, "eE");
    if (!is_nought && !(value >= 1e-300 && value <= 1e300)) {
        error_set(p->error, STATUS_INVALID, "a number must be 0, or from 1e-300 to 1e300");
        return fail_at(p, token);
    }
    const char *rest = digits + strspn(digits, DIGITS);
    bool is_whole = !*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0")]);
    return constant(p, value, is_nought || (is_whole && value < 1e15) ? NULL : token);
}

static int expected_value(struct parser *p)
{
    char list[400], *end = stpcpy(list, "a number, '(', ");
    for (const char *const *variable = p->variables; *variable; variable++)
        end = stpcpy(stpcpy(end, *variable), ", ");
    end = stpcpy(end, "i, pi, e or a function");
    for (size_t i = 0; isalpha((uint8_t)*p->next) && i < COUNT_OF(functions); i++)
        end += sprintf(end, "%s%s%s", i ? ", " : " (", functions[i].name,
                       i + 1 < COUNT_OF(functions) ? "" : ")");
    return expected(p, list);
}

static int parse_atom(struct parser *p)
{
    const char *token = p->source = p->next;
    if (*token == '(')
        return parse_brackets(p);
    if (decimal_length(token))
        return parse_decimal(p);
    for (int i = 0; p->variables[i]; i++) {
        if (token_is(token, p->variables[i])) {
            take_token(p);
            return emit(p, DO_VARIABLE, i, 0);
        }
    }
    if (token_is(token, "pi") || token_is(token, "e"))
        return constant(p, token_is(token, "e") ? M_E : M_PI, take_token(p));
    if (token_is(token, "i")) {
        take_token(p);
        return apply(p, DO_FLIP, whole_number(p, 1));
    }
    const struct function *function = find_function(token);
    if (!function)
        return expected_value(p);
    take_token(p);
    take_sign(p, "+"); /* a query's decoding cannot tell that this one was a space */
    int argument = parse_brackets(p);
    p->source = token;
    return call(p, function, argument);
}

/* The value if it is a constant or the negative of one, or else NaN. */
static double written_number(const struct parser *p, int at, bool *is_whole)
{
    const struct instruction *its = &p->made->code[at];
    if (its->operation == DO_SUBTRACT && p->made->code[its->a].operation == DO_CONSTANT &&
        written_number(p, its->a, is_whole) == 0)
        return -written_number(p, its->b, is_whole);
    *is_whole = !its->b;
    return its->operation == DO_CONSTANT ? p->made->constants[its->a] : NAN;
}

static int power_of(struct parser *p, int base, int exponent)
{
    bool is_whole;
    double power = written_number(p, exponent, &is_whole);
    if (fabs(power) > EXPRESSION_MAX_POWER) {
        error_set(p->error, STATUS_INVALID, "a power must be from -%d to %d", EXPRESSION_MAX_POWER,
                  EXPRESSION_MAX_POWER);
        return fail_at(p, p->source);
    }
    if (!isnan(power) && is_whole)
        return whole_power(p, base, (int)power);
    return apply(p, DO_EXP, emit(p, DO_MULTIPLY, exponent, apply(p, DO_LOG_BASE, base)));
}

static int parse_signed(struct parser *p)
{
    if (p->nesting++ > EXPRESSION_MAX_NESTING)
        return past_limit(p, p->next, EXPRESSION_MAX_NESTING, "levels of nesting");
    const char *sign = take_sign(p, "+-");
    int value = sign ? parse_signed(p) : parse_atom(p);
    if (sign && *sign == '-') {
        p->source = sign;
        value = negated(p, value);
    } else if (!sign && value != FAILED && (sign = take_sign(p, "^"))) {
        int exponent = parse_signed(p);
        p->source = sign;
        value = exponent == FAILED ? FAILED : power_of(p, value, exponent);
    }
    p->nesting--;
    return value;
}

static int parse_product(struct parser *p)
{
    int product = parse_signed(p);
    for (const char *sign; product != FAILED && (sign = take_sign(p, "*/"));) {
        int factor = parse_signed(p);
        p->source = sign;
        product = emit(p, DO_MULTIPLY, product, *sign == '*' ? factor : apply(p, DO_RECIP, factor));
    }
    return product;
}

static int parse_sum(struct parser *p)
{
    int sum = parse_product(p);
    for (const char *sign; sum != FAILED && (sign = take_sign(p, "+-"));) {
        int term = parse_product(p);
        p->source = sign;
        sum = emit(p, *sign == '+' ? DO_ADD : DO_SUBTRACT, sum, term);
    }
    return sum;
}

static bool parse_whole(struct parser *p, struct expression *expression)
{
    int result = parse_sum(p);
    if (result != FAILED && *p->next)
        result = expected(p, "an operator (+, -, *, / or ^)");
    if (result == FAILED)
        return false;
    const struct instruction *unplaced = expression_lay_out(expression, p->made, result);
    if (unplaced)
        past_limit(p, p->text + unplaced->column - 1, EXPRESSION_SLOTS, "values waiting at once");
    return !unplaced;
}

bool expression_parse(struct expression *expression, const char *text, const char *name,
                      const char *const *variables, struct error *error)
{
    if (strlen(text) > EXPRESSION_MAX_LENGTH)
        return fail(error, STATUS_INVALID, "%s must have at most %d characters", name,
                    EXPRESSION_MAX_LENGTH);
    struct expression made = { 0 };
    struct parser parser = { text, text + strspn(text, SPACES), variables, &made, .error = error };
    if (parse_whole(&parser, expression))
        return true;
    error_prefix(error, "%s, ", name);
    return false;
}

bool instruction_has_cut(const struct instruction *its)
{
    return its->operation == DO_LOG || its->operation == DO_LOG_BASE || its->operation == DO_SQRT;
}

const struct instruction *expression_first_cut(const struct expression *expression)
{
    for (uint32_t at = 0; at < expression->length; at++)
        if (instruction_has_cut(&expression->code[at]))
            return &expression->code[at];
    return NULL;
}
