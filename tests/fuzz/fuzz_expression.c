/* Typed formulas. The input is `formula`, and after a semicolon `start`. */
#include "base/blob.h"
#include "formula/formula.h"
#include "formula/typed.h"
#include "params/args.h"
#include "tests/fuzz/fuzz.h"

static void check_operand(const struct expression *expression, const int *holders, int at, int of,
                          int slot)
{
    if (of < expression->leaves)
        assert(expression->code[of].slot == slot);
    else
        assert(of == (slot == SLOT_LAST ? at - 1 : holders[slot]));
}

/* What the interpreter takes for granted: each operand is still in its slot. */
static void check_expression(const struct expression *expression, const char *text)
{
    int holders[SLOT_LAST];
    memset(holders, -1, sizeof holders);
    assert(expression->length >= 1 && expression->length <= EXPRESSION_MAX_INSTRUCTIONS);
    for (int at = 0; at < (int)expression->length; at++) {
        const struct instruction *its = &expression->code[at];
        assert(its->column >= 1 && its->column <= strlen(text));
        assert((its->operation <= DO_CONSTANT) == (at < expression->leaves));
        if (at < expression->leaves)
            continue;
        check_operand(expression, holders, at, its->a, its->a_slot);
        if (its->operation <= DO_MULTIPLY) {
            assert(its->b_slot != SLOT_LAST);
            check_operand(expression, holders, at, its->b, its->b_slot);
        }
        assert(its->slot >= EXPRESSION_MAX_VARIABLES);
        if (its->slot < SLOT_LAST)
            holders[its->slot] = at;
    }
    double result[2];
    expression_value_f64(expression, (double[]){ 0.3, -0.2, 0, 0, -1e200, 7 }, result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size), *start = text, spelling[FORMULA_TEXT_BYTES];
    struct args args = { 0 };
    struct error error = { 0 };
    struct formula_program steps;
    struct blob *blob = NULL;
    if (args_add(&args, "formula", strsep(&start, ";"), &error) &&
        (!start || args_add(&args, "start", start, &error)) &&
        formula_choose(&steps, &blob, &args, &error)) {
        const struct typed_formula *typed = typed_formula_of(blob);
        if (typed) {
            check_expression(&typed->program.steps[formula_phases(&typed->program.hybrid) - 1],
                             typed->text);
            check_expression(&typed->program.start, typed->start);
        }
        struct formula_program same_steps;
        struct blob *same = NULL;
        assert(args_set(&args, "formula", formula_spelling(&steps, blob, spelling), &error) &&
               formula_choose(&same_steps, &same, &args, &error));
        assert(memcmp(&steps, &same_steps, sizeof steps) == 0 && typed_formulas_agree(blob, same));
        blob_release(same);
    } else {
        assert_refusal(&error);
    }
    blob_release(blob);
    args_free(&args);
    free(text);
    return 0;
}
