/* The one interpreter of typed expressions. It is a template on an arithmetic, which says what an
 * operand is and what each kind of instruction makes of it. Except in a hybrid, every sample of a
 * warp runs the same program, so its branches do not diverge. */
#pragma once

#include "kernels/expression/operations.hh"

/* Reads one instruction ahead, and each in one load where a GPU would take one for each field. */
struct instruction_reader {
    const struct expression &expression;
    uint32_t at;
    uint64_t now, next;

    KERNEL_METHOD explicit instruction_reader(const struct expression &of)
        : expression(of), at(of.leaves), now(word(at)), next(word(at + 1))
    {
    }
    KERNEL_METHOD struct instruction instruction() const
    {
        struct instruction its;
        memcpy(&its, &now, sizeof its);
        return its;
    }
    KERNEL_METHOD void advance()
    {
        now = next, next = word(++at + 1);
    }

  private:
    KERNEL_METHOD uint64_t word(uint32_t index) const
    {
        uint64_t bits;
        memcpy(&bits, __builtin_assume_aligned(&expression.code[index], sizeof bits), sizeof bits);
        return bits;
    }
};

/* For `slots` that have the variables already, and the constants too if there are ALL_SLOTS. The
 * last result is an accumulator, which a GPU keeps in registers. Each of the arithmetic's methods
 * is given the number of the instruction first. */
template <typename arithmetic, typename operand, size_t count>
KERNEL_FN operand interpret_in(operand (&slots)[count], instruction_reader code, arithmetic &with)
{
    auto fetch = [&](operand &to, uint32_t of, uint32_t slot) {
        if (count == ALL_SLOTS || slot < SLOT_LAST)
            to = slots[slot];
        else
            to = with.constant(of, code.expression.constants[slot - SLOT_CONSTANTS]);
    };
    operand last = {};
    struct instruction its = code.instruction();
    auto begin = [&] {
        if (its.a_slot != SLOT_LAST)
            fetch(last, its.a, its.a_slot);
    };
    auto finish = [&] {
        if (its.slot != SLOT_LAST)
            slots[its.slot] = last;
        code.advance();
        its = code.instruction();
    };
    if (its.operation == DO_END)
        fetch(last, 0, code.expression.code[0].slot);
    for (;; finish()) {
        /* A branch takes a GPU longer than a product, so sums and products have a short loop. */
        for (; its.operation >= DO_ADD && its.operation <= DO_MULTIPLY; finish()) {
            operand b;
            begin();
            fetch(b, its.b, its.b_slot);
            last = its.operation == DO_MULTIPLY ? with.multiply(code.at, last, b)
                   : its.operation == DO_ADD    ? with.add(code.at, last, b)
                                                : with.subtract(code.at, last, b);
        }
        if (its.operation == DO_END)
            return last;
        begin();
        switch (its.operation) {
#define AS_CASE(name, function)                              \
    case name:                                               \
        last = with.template apply<function>(code.at, last); \
        break;
            EACH_FUNCTION(AS_CASE)
#undef AS_CASE
        default:
            __builtin_unreachable();
        }
    }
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
    return interpret_in(slots, instruction_reader(expression), with);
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
