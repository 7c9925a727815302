#include "formula/assembler.h"

#include <string.h>

uint8_t formula_compose_flags(uint8_t first, uint8_t second)
{
    uint8_t folds = second & (OP_ABS_X | OP_ABS_Y), forgotten = folds * (OP_NEG_X / OP_ABS_X);
    return (first & OP_FLAGS & ~folds & ~forgotten) ^ (second & OP_FLAGS);
}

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

struct assembler assembler_start(void)
{
    return (struct assembler){ .step.degree = 1, .unread_store = -1 };
}

void assembler_add_flags(struct assembler *a, uint8_t flags)
{
    a->flags = formula_compose_flags(a->flags, flags);
}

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
        a->flags = formula_compose_flags(before, a->flags);
    else
        *store = formula_compose_flags(before, *store) | op_action(*store);
    a->unread_store = -1;
}

bool assembler_add(struct assembler *a, uint8_t instruction, struct error *error)
{
    enum formula_action action = op_action(instruction);
    assembler_add_flags(a, instruction & OP_FLAGS);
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
    if (action == OP_ADD && degree < 2)
        return fail(error, STATUS_INVALID, "its degree is 1; it needs a 'sqr' or a 'mul'");
    a->step.degree = (uint8_t)degree;
    a->step.code[a->length++] = a->flags | action;
    a->flags = 0;
    return true;
}

static bool same_step(const struct formula_step *a, const struct formula_step *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static bool repeats_after(const struct formula_program *formula, uint32_t period)
{
    for (uint32_t i = 0; i < formula->count; i++)
        if (!same_step(&formula->steps[i], &formula->steps[(i + period) % formula->count]))
            return false;
    return true;
}

void formula_simplify(struct formula_program *formula)
{
    uint32_t period = 1;
    while (!repeats_after(formula, period))
        period++;
    struct formula_step square = formula_power_step(0, 2, 0);
    struct formula_step product = { 2, { OP_STORE, OP_MUL, OP_ADD } };
    if (!formula->count || (period == 1 && (same_step(formula->steps, &square) ||
                                            same_step(formula->steps, &product))))
        period = 0;
    formula->count = period;
    memset(formula->steps + period, 0, (FORMULA_MAX_STEPS - period) * sizeof *formula->steps);
}
