/* The `formula` parameter. */
#include "formula/formula.h"
#include "tests/fuzz/fuzz.h"

/* What the kernels take for granted. */
static void check_step(const struct formula_step *step)
{
    unsigned degree = 1, stored = 0;
    for (int i = 0; op_action(step->code[i]) != OP_ADD; i++) {
        assert(i + 1 < FORMULA_MAX_INSTRUCTIONS);
        enum formula_action action = op_action(step->code[i]);
        assert(action != OP_MUL || stored);
        if (action == OP_STORE)
            stored = degree;
        else
            degree += action == OP_SQR ? degree : stored;
    }
    assert(degree == step->degree && degree >= 2 && degree <= FORMULA_MAX_DEGREE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size), spelling[FORMULA_TEXT_BYTES];
    struct formula_program formula, again;
    struct error error = { 0 };
    if (formula_parse(text, &formula, &error)) {
        for (uint32_t phase = 0; phase < formula.count; phase++)
            check_step(&formula.steps[phase]);
        formula_print(&formula, spelling);
        assert(formula_parse(spelling, &again, &error));
        assert(memcmp(&formula, &again, sizeof again) == 0);
    } else {
        assert_refusal(&error);
    }
    free(text);
    return 0;
}
