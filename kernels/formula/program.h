/* A formula as a short program. Iteration n, counted from 0, runs step n mod count: its
 * instructions turn z into the next z. The opcodes are those of Fraktaler 3, with each run of abs
 * and neg gathered into the instruction that follows it. daemon/formula makes programs from text.
 */
#pragma once

#include "kernels/compat.h"

#define FORMULA_MAX_STEPS 16
#define FORMULA_MAX_DEGREE 16

/* A product raises the degree, so a step has at most 15, with a store before each, and an add. */
#define FORMULA_MAX_INSTRUCTIONS (2 * FORMULA_MAX_DEGREE - 1)

/* An instruction is a byte. It applies its flags to z = x + iy in this order, and then its action.
 */
enum {
    OP_ABS_X = 1 << 2,
    OP_ABS_Y = 1 << 3,
    OP_NEG_X = 1 << 4,
    OP_NEG_Y = 1 << 5,
    OP_ABS = OP_ABS_X | OP_ABS_Y,
    OP_FLAGS = OP_ABS | OP_NEG_X | OP_NEG_Y,
};

enum formula_action {
    OP_ADD,   /* z ← z + c, which ends the step */
    OP_SQR,   /* z ← z² */
    OP_MUL,   /* z ← z·stored */
    OP_STORE, /* stored ← z; one comes before the step's first OP_MUL */
};

KERNEL_FN enum formula_action op_action(uint8_t instruction)
{
    return (enum formula_action)(instruction & 3);
}

struct formula_step {
    uint8_t degree; /* |z| becomes |z|^degree before c is added; from 2 to 16 */
    uint8_t code[FORMULA_MAX_INSTRUCTIONS];
};

/* What is unused is zero and there is no padding, so programs can be compared and hashed as bytes.
 * All zero is z² + c, which has code of its own everywhere. */
struct formula_program {
    uint32_t count;
    struct formula_step steps[FORMULA_MAX_STEPS];
};

KERNEL_FN bool formula_is_quadratic(const struct formula_program *formula)
{
    return formula->count == 0;
}

/* An orbit's phase is the number of the step that it runs next. */
KERNEL_FN uint32_t formula_phases(const struct formula_program *formula)
{
    return formula->count ? formula->count : 1;
}

KERNEL_FN uint32_t formula_degree(const struct formula_program *formula, uint32_t phase)
{
    return formula->count ? formula->steps[phase].degree : 2;
}

KERNEL_FN uint32_t formula_phase_at(const struct formula_program *formula, uint64_t count)
{
    return formula->count > 1 ? (uint32_t)(count % formula->count) : 0;
}
