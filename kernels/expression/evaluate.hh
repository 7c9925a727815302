/* The one interpreter of typed expressions. It is a template on an arithmetic, which says what an
 * operand is and what each kind of instruction makes of it. Except in a hybrid, every sample of a
 * warp runs the same program, so its branches do not diverge. */
#pragma once

#include "kernels/expression/operations.hh"

/* In one load, where a GPU would take one for each field. */
KERNEL_FN uint64_t instruction_word(const struct expression *expression, uint32_t at)
{
    uint64_t word;
    memcpy(&word, __builtin_assume_aligned(&expression->code[at], sizeof word), sizeof word);
    return word;
}

/* For `slots` that have the variables already, and the constants too if there are ALL_SLOTS. The
 * last result is an accumulator, which a GPU keeps in registers. Each of the arithmetic's methods
 * is given the number of the instruction first. */
template <typename arithmetic, typename operand, size_t count>
KERNEL_FN operand interpret_in(operand (&slots)[count], const struct expression &expression,
                               arithmetic &with)
{
    auto fetch = [&](operand &to, uint32_t of, uint32_t slot) {
        if (count == ALL_SLOTS || slot < SLOT_LAST)
            to = slots[slot];
        else
            to = with.constant(of, expression.constants[slot - SLOT_CONSTANTS]);
    };
    const uint32_t first = expression.leaves, end = expression.length;
    operand last = {};
    if (first == end)
        fetch(last, 0, expression.code[0].slot);
    uint64_t next = instruction_word(&expression, first);
    for (uint32_t at = first; at < end; at++) {
        struct instruction its;
        memcpy(&its, &next, sizeof its);
        next = instruction_word(&expression, at + 1); /* so that it is here when this one is done */
        if (its.a_slot != SLOT_LAST)
            fetch(last, its.a, its.a_slot);
        if (its.operation <= DO_MULTIPLY) {
            operand b;
            fetch(b, its.b, its.b_slot);
            last = its.operation == DO_MULTIPLY ? with.multiply(at, last, b)
                   : its.operation == DO_ADD    ? with.add(at, last, b)
                                                : with.subtract(at, last, b);
        } else {
            switch (its.operation) {
#define AS_CASE(name, function)                         \
    case name:                                          \
        last = with.template apply<function>(at, last); \
        break;
                EACH_FUNCTION(AS_CASE)
#undef AS_CASE
            default:
                __builtin_unreachable();
            }
        }
        if (its.slot != SLOT_LAST)
            slots[its.slot] = last;
    }
    return last;
}

template <uint32_t variables, typename arithmetic>
KERNEL_FN typename arithmetic::operand interpret(const struct expression &expression,
                                                 arithmetic &with)
{
    typename arithmetic::operand slots[SLOT_LAST];
    uint32_t at = 0;
    UNROLLED
    for (uint32_t which = 0; which < variables; which++)
        if (expression_reads(&expression, which))
            slots[which] = with.variable(at++, which);
    return interpret_in(slots, expression, with);
}

template <typename real> struct value_arithmetic {
    using operand = complex<real>;
    const operand *variables;

    KERNEL_METHOD operand variable(uint32_t, uint32_t which) const
    {
        return variables[which];
    }
    KERNEL_METHOD operand constant(uint32_t, double x) const
    {
        return { real(x), real(0) };
    }
    KERNEL_METHOD operand add(uint32_t, operand a, operand b) const
    {
        return a + b;
    }
    KERNEL_METHOD operand subtract(uint32_t, operand a, operand b) const
    {
        return a - b;
    }
    KERNEL_METHOD operand multiply(uint32_t, operand a, operand b) const
    {
        return a * b;
    }
    template <typename function> KERNEL_METHOD operand apply(uint32_t, operand a) const
    {
        return function::value(a);
    }
};

/* The variables are in the order that the parser was given. */
template <typename real>
OUTLINED_FN complex<real> expression_value(const struct expression &expression,
                                           const complex<real> *variables)
{
    value_arithmetic<real> arithmetic = { variables };
    return interpret<EXPRESSION_MAX_VARIABLES>(expression, arithmetic);
}
