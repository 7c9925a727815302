/* The one interpreter of typed expressions. It is a template on an arithmetic, which says what an
 * operand is and what each kind of instruction makes of it. Every sample of a warp runs the same
 * program, so its branches do not diverge. */
#pragma once

#include "kernels/expression/operations.hh"

/* Each of the arithmetic's methods is given the number of the instruction first. */
template <typename arithmetic>
KERNEL_FN typename arithmetic::operand interpret(const struct expression &expression,
                                                 arithmetic &with)
{
    typename arithmetic::operand slots[EXPRESSION_SLOTS];
    for (uint32_t at = 0; at < expression.length; at++) {
        const struct instruction its = expression.code[at];
        auto &result = slots[its.slot];
        const auto &a = slots[its.a_slot], &b = slots[its.b_slot];
        switch (its.operation) {
        case DO_VARIABLE:
            result = with.variable(at, its.a);
            break;
        case DO_CONSTANT:
            result = with.constant(at, expression.constants[its.a]);
            break;
        case DO_ADD:
            result = with.add(at, a, b);
            break;
        case DO_SUBTRACT:
            result = with.subtract(at, a, b);
            break;
        case DO_MULTIPLY:
            result = with.multiply(at, a, b);
            break;
#define AS_CASE(name, function)                        \
    case name:                                         \
        result = with.template apply<function>(at, a); \
        break;
            EACH_FUNCTION(AS_CASE)
#undef AS_CASE
        default:
            __builtin_unreachable();
        }
    }
    return slots[expression.code[expression.length - 1].slot];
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
    return interpret(expression, arithmetic);
}
