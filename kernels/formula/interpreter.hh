/* The one interpreter of a formula's instructions. What they mean is up to the operand, which has
 *
 *     fold(x, y, column)   takes the absolute value of those parts
 *     negate(x, y)         changes their signs
 *     square()
 *     multiply(stored)     by an operand that was assigned this one earlier in the step
 *
 * `column` is 0 for a fold in the step's first instruction, and counts the later, inner ones
 * from 1. operands.hh has the kernels' operands, and daemon/formula/step.cc the host's. */
#pragma once

#include "kernels/formula/program.h"

/* `always` applies flags that are not set too, and so needs no branch. */
template <typename operand>
KERNEL_FN void apply_flags(operand &z, uint32_t instruction, uint32_t column, bool always = false)
{
    if (always || instruction & OP_ABS)
        z.fold(instruction & OP_ABS_X, instruction & OP_ABS_Y, column);
    if (always || instruction & (OP_NEG_X | OP_NEG_Y))
        z.negate(instruction & OP_NEG_X, instruction & OP_NEG_Y);
}

/* Runs a step, up to where c is added. */
template <typename operand> KERNEL_FN operand interpret(const struct formula_step &step, operand z)
{
    uint32_t instruction = step.code[0];
    apply_flags(z, instruction, 0);
    operand stored = z;
    for (uint32_t i = 1, column = 0; op_action(instruction) != OP_ADD; i++) {
        if (op_action(instruction) == OP_SQR)
            z.square();
        else if (op_action(instruction) == OP_MUL)
            z.multiply(stored);
        else
            stored = z;
        instruction = step.code[i];
        if (instruction & OP_FLAGS) {
            column += (instruction & OP_ABS) != 0;
            apply_flags(z, instruction, column);
        }
    }
    return z;
}
