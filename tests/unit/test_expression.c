/* The language of typed expressions: its values against the C library's, and its errors. */
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formula/expression.h"
#include "tests/unit/unit.h"

static const char *const variables[] = { "z", "c", NULL };

static struct expression parsed(const char *text)
{
    struct expression expression;
    struct error error;
    if (!expression_parse(&expression, text, "formula", variables, &error))
        fail_msg("%s: %s", text, error.message);
    return expression;
}

static void assert_value(const char *text, float complex z, float complex c,
                         long double complex right)
{
    struct expression expression = parsed(text);
    double wide[2];
    float narrow[2];
    expression_value_f64(&expression, (double[]){ crealf(z), cimagf(z), crealf(c), cimagf(c) },
                         wide);
    expression_value_f32(&expression, (float[]){ crealf(z), cimagf(z), crealf(c), cimagf(c) },
                         narrow);
    if (!(cabsl(wide[0] + I * wide[1] - right) <= 4e-15 * cabsl(right)) ||
        !(cabsl(narrow[0] + I * narrow[1] - right) <= 2e-6 * cabsl(right)))
        fail_msg("%s at %a%+ai is %.17g%+.17gi and %.9g%+.9gi, not %.17Lg%+.17Lgi", text, crealf(z),
                 cimagf(z), wide[0], wide[1], narrow[0], narrow[1], creall(right), cimagl(right));
}

static float random_part(unsigned short seed[3])
{
    return (float)ldexp(erand48(seed) * 2 - 1, 5 - (int)(erand48(seed) * erand48(seed) * 30));
}

static void test_functions(void **state)
{
    (void)state;
    unsigned short seed[3] = { 1, 2, 3 };
    for (int i = 0; i < 2000; i++) {
        float x = random_part(seed), y = random_part(seed);
        long double complex z = x + I * y;
        const struct {
            const char *text;
            long double complex value;
        } cases[] = {
            { "sqr(z)", z * z },
            { "recip(z)", 1 / z },
            { "conj(z)", conjl(z) },
            { "real(z)", x },
            { "imag(z)", y },
            { "flip(z)", y + I * x },
            { "cabs(z)", cabsl(z) },
            { "abs(z)", fabsf(x) + I * fabsf(y) },
            { "arg(z)", cargl(z) },
            { "exp(z)", cexpl(z) },
            { "sqrt(z)", csqrtl(z) },
            { "log(z) + 30", clogl(z) + 30 },
            { "sin(z)", csinl(z) },
            { "sinh(z)", csinhl(z) },
            { "cos(z)", ccosl(z) },
            { "cosh(z)", ccoshl(z) },
            { "tan(z)", ctanl(z) },
            { "tanh(z)", ctanhl(z) },
            { "z^-3", 1 / (z * z * z) },
            { "z^0.25", cpowl(z, 0.25) },
        };
        for (size_t k = 0; k < COUNT_OF(cases); k++)
            assert_value(cases[k].text, x + I * y, 0, cases[k].value);
    }
}

static void test_grammar_and_edges(void **state)
{
    (void)state;
    const struct {
        const char *text;
        long double complex value;
    } cases[] = {
        { "-z^2", -9 },
        { "2^z^2", 512 },
        { "z^-1*6", 2 },
        { "z - 1 - 1", 1 },
        { "12/z/2", 2 },
        { " 1+Z * C ", 1 + 6 * I },
        { "+.5e1 - -1.", 6 },
        { "e^(i*pi/2)", I },
        { "z^0", 1 },
        { "0^2.5", 0 },
        { "0^(z - 3)", 1 },
        { "arg(0)", 0 },
        { "sqrt(conj(-4))", 2 * I },
        { "log(-1)", I * M_PI },
        { "tan(1000*i)", I },
        { "cabs(1e30*c)", 2e30L },
        { "1/(1e-30*c)", -0.5e30L * I },
        { "exp(-1e9)", 0 },
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++)
        assert_value(cases[k].text, 3, 2 * I, cases[k].value);
}

static void assert_refused(const char *text, const char *message)
{
    struct expression expression;
    struct error error;
    assert_false(expression_parse(&expression, text, "formula", variables, &error));
    if (!strstr(error.message, message))
        fail_msg("%s: %s", text, error.message);
}

/* `piece` so many times, with its count for any %d, and then `end`. */
static const char *repeated(const char *piece, int times, const char *end)
{
    static char text[2 * EXPRESSION_MAX_LENGTH];
    char *at = text;
    for (int i = 0; i < times; i++)
        at += sprintf(at, piece, i + 1); /* NOLINT(clang-diagnostic-format-nonliteral) */
    snprintf(at, 100, "%s", end);
    return text;
}

static void test_errors(void **state)
{
    (void)state;
    assert_refused("", "formula, column 1: expected a number, '(', z, c, i, pi, e or a function");
    assert_refused("2z", "column 2: expected an operator (+, -, *, / or ^), not 'z'");
    assert_refused("z^2 + ", "column 7: expected a number");
    assert_refused("sin z", "column 5: expected '(', not 'z'");
    assert_refused("(z + c", "column 7: expected an operator or ')', but the text ends");
    assert_refused("z + prev", "sinh, cosh, tanh), not 'prev'");
    assert_refused("z² + c", "column 2: expected an operator (+, -, *, / or ^), not '²'");
    assert_refused("z^-1025", "column 2: a power must be from -1024 to 1024");
    assert_refused("z + 1e-999", "column 5: a number must be 0, or from");
    assert_refused(repeated("(", 40, ""), "at most 32 levels of nesting");
    assert_refused(repeated("z+", 200, "z"), "at most 96 operations");
    assert_refused(repeated("%d+", 30, "z"), "at most 24 different numbers");
    assert_refused(repeated("z*%d+(", 13, "z*z)))))))))))))"), "at most 12 values waiting at once");
    assert_refused(repeated(" ", 2000, "z"), "at most 2000 characters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_functions),
        cmocka_unit_test(test_grammar_and_edges),
        cmocka_unit_test(test_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
