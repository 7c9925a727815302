/* A typed formula's step with one tangent, which gives its derivative. */
#pragma once

#include "kernels/expression/evaluate.hh"
#include "kernels/number/wide.hh"
#include "kernels/typed/program.h"

template <typename real> struct dual {
    complex<real> value, tangent;
};

template <typename real> struct dual_arithmetic {
    using operand = dual<real>;
    operand variables[TYPED_VARIABLES];

    KERNEL_METHOD operand variable(uint32_t, uint32_t which) const
    {
        return variables[which];
    }
    KERNEL_METHOD operand constant(uint32_t, double x) const
    {
        return { { real(x), real(0) }, {} };
    }
    KERNEL_METHOD operand add(uint32_t, const operand &a, const operand &b) const
    {
        return { a.value + b.value, a.tangent + b.tangent };
    }
    KERNEL_METHOD operand subtract(uint32_t, const operand &a, const operand &b) const
    {
        return { a.value - b.value, a.tangent - b.tangent };
    }
    KERNEL_METHOD operand multiply(uint32_t, const operand &a, const operand &b) const
    {
        return { a.value * b.value, multiply_add(a.value, b.tangent, b.value * a.tangent) };
    }
    template <typename function> KERNEL_METHOD operand apply(uint32_t, const operand &a) const
    {
        complex<real> value = function::value(a.value);
        return { value, function::along(slope_at<function>(a.value, value), a.tangent) };
    }
};

/* The variables come by value, so that a GPU can pass them in registers. */
template <typename real>
OUTLINED_FN dual<real> interpret_dual(const struct expression &expression, dual<real> c,
                                      dual<real> z, dual<real> prev)
{
    dual_arithmetic<real> arithmetic = { { c, z, prev } };
    return interpret<TYPED_VARIABLES>(expression, arithmetic);
}

OUTLINED_FN complex<double> wide_tangent(const struct expression &expression, dual<double> c,
                                         dual<double> z, dual<double> prev)
{
    auto widened = [](const dual<double> &a) {
        return dual<wide>{ converted<wide>(a.value), converted<wide>(a.tangent) };
    };
    return converted<double>(
        interpret_dual<wide>(expression, widened(c), widened(z), widened(prev)).tangent);
}

/* In f64 a tangent can overflow on the way where its value does not, as in 1/cosh z. */
template <typename real>
KERNEL_FN dual<real> expression_dual(const struct expression &expression, dual<real> c,
                                     dual<real> z, dual<real> prev)
{
    dual<real> image = interpret_dual(expression, c, z, prev);
    if constexpr (IS_F64<real>)
        if (!is_finite(image.tangent) && is_finite(z.tangent))
            image.tangent = wide_tangent(expression, c, z, prev);
    return image;
}
