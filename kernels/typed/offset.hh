/* An expression at a sample's arguments, as its offset from the value at the reference's.
 *
 * Each operation has a difference in which nothing cancels, but their sum still can: at the
 * critical point ½ of z³ − ¾z, the terms 3Z²δ and ¾δ leave only rounding errors of the size of δ,
 * where the answer has the size of δ². So the part of the offset that is linear in δ comes from the
 * host, which sums it in full precision, and this arithmetic gives the rest.
 *
 * Where the reference is much nearer to a pole than the sample is, offsets are far larger than the
 * sample's own values, and say nothing of them. So those values are carried along too. */
#pragma once

#include "kernels/expression/evaluate.hh"
#include "kernels/number/wide.hh"

/* An instruction at the reference's arguments. A row has one for each. */
struct row_entry {
    complex<wide> value, slope;
};

/* A number, and the exponent of the largest term that went into it, whose last place is its error.
 */
template <typename real> struct rounded {
    complex<real> number;
    int32_t noise;
};

KERNEL_FN int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* The exponent of a product. */
KERNEL_FN int32_t times(int32_t a, int32_t b)
{
    return clamp_exponent(a + b, NO_EXPONENT, INFINITE_EXPONENT);
}

template <typename real> KERNEL_FN rounded<real> exactly(const complex<real> &a)
{
    return { a, exponent_of(a) };
}

template <typename real> KERNEL_FN rounded<real> operator+(rounded<real> a, rounded<real> b)
{
    return { a.number + b.number, larger(a.noise, b.noise) };
}

template <typename real> KERNEL_FN rounded<real> operator-(rounded<real> a)
{
    return { -a.number, a.noise };
}

template <typename real> KERNEL_FN rounded<real> operator*(rounded<real> a, rounded<real> b)
{
    return { a.number * b.number,
             larger(times(exponent_of(a.number), b.noise), times(exponent_of(b.number), a.noise)) };
}

template <typename real> KERNEL_FN rounded<real> operator*(complex<real> a, rounded<real> b)
{
    return { a * b.number, times(exponent_of(a), b.noise) };
}

template <typename function, typename real>
KERNEL_FN rounded<real> along(const complex<real> &slope, rounded<real> t)
{
    return { function::along(slope, t.number), times(exponent_of(slope), t.noise) };
}

template <typename function, typename real> OUTLINED_FN rounded<real> value_of(rounded<real> a)
{
    complex<real> value = function::value(a.number);
    int32_t gain = exponent_of(slope_at<function>(a.number, value));
    return { value, larger(exponent_of(value), times(gain, a.noise)) };
}

template <typename real> struct offset_operand {
    rounded<real> value;
    rounded<real> offset; /* from the reference's value */
    rounded<real> rest;   /* the offset, less its linear part */
};

template <typename real> struct offset_result : offset_operand<real> {
    bool is_smooth; /* every bend was */
    uint32_t cause; /* the last instruction whose bend was far, plus 1; or 0 */
};

template <typename real> struct offset_arithmetic {
    using operand = offset_operand<real>;
    using C = complex<real>;

    const struct instruction *code;
    const row_entry *row;
    const C *offsets; /* of the variables */
    bool is_smooth;
    uint32_t cause;

    KERNEL_METHOD C reference(uint32_t at) const
    {
        return converted<real>(row[at].value);
    }

    /* The value is the reference's plus the offset, unless `directly` gives it with less error. */
    template <typename way>
    KERNEL_METHOD operand result(uint32_t at, rounded<real> offset, rounded<real> rest,
                                 way directly) const
    {
        rounded<real> base = exactly(reference(at)), value = base + offset;
        if (offset.noise >= base.noise - 2 || !is_finite(value.number)) {
            rounded<real> direct = directly();
            if (direct.noise < value.noise || !is_finite(value.number))
                value = direct;
        }
        return { value, offset, rest };
    }

    KERNEL_METHOD operand variable(uint32_t at, uint32_t which) const
    {
        rounded<real> offset = exactly(offsets[which]);
        return { exactly(reference(at)) + offset, offset, exactly(C{}) };
    }

    KERNEL_METHOD operand constant(uint32_t at, double) const
    {
        return { exactly(reference(at)), exactly(C{}), exactly(C{}) };
    }

    KERNEL_METHOD operand add(uint32_t at, const operand &a, const operand &b) const
    {
        return result(at, a.offset + b.offset, a.rest + b.rest, [&] { return a.value + b.value; });
    }

    KERNEL_METHOD operand subtract(uint32_t at, const operand &a, const operand &b) const
    {
        return add(at, a, { -b.value, -b.offset, -b.rest });
    }

    /* (A + a)(B + b) − AB = Ab + Ba + ab */
    KERNEL_METHOD operand multiply(uint32_t at, const operand &a, const operand &b) const
    {
        C of_a = reference(code[at].a), of_b = reference(code[at].b);
        rounded<real> bend = a.offset * b.offset;
        return result(at, of_a * b.offset + of_b * a.offset + bend,
                      of_a * b.rest + of_b * a.rest + bend, [&] { return a.value * b.value; });
    }

    template <typename function> KERNEL_METHOD operand apply(uint32_t at, const operand &a)
    {
        site<C> here = { reference(code[at].a), reference(at), converted<real>(row[at].slope) };
        rounded<real> straight = along<function>(here.slope, a.offset), bend = exactly(C{});
        if (!is_zero(a.offset.number)) {
            auto [kind, amount] = function::bend(here, a.offset.number);
            is_smooth &= kind == BEND_SMOOTH;
            cause = kind == BEND_FAR ? at + 1 : cause;
            bend = { amount,
                     times(exponent_of(amount), a.offset.noise - exponent_of(a.offset.number)) };
            if (kind == BEND_FAR)
                bend = value_of<function>(a.value) + -exactly(here.value) + -straight;
        }
        return result(at, straight + bend, along<function>(here.slope, a.rest) + bend,
                      [&] { return value_of<function>(a.value); });
    }
};

template <typename real>
OUTLINED_FN offset_result<real> expression_offset(const struct expression &expression,
                                                  const row_entry *row,
                                                  const complex<real> *offsets)
{
    offset_arithmetic<real> arithmetic = { expression.code, row, offsets, true };
    offset_operand<real> result = interpret(expression, arithmetic);
    return { result, arithmetic.is_smooth, arithmetic.cause };
}
