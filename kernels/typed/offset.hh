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
#include "kernels/typed/program.h"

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

template <typename real> OUTLINED_FN rounded<real> value_of(uint32_t operation, rounded<real> a)
{
    complex<real> value, slope;
    switch (operation) {
#define AS_CASE(name, function)                      \
    case name:                                       \
        value = function::value(a.number);           \
        slope = slope_at<function>(a.number, value); \
        break;
        EACH_FUNCTION(AS_CASE)
#undef AS_CASE
    default:
        __builtin_unreachable();
    }
    return { value, larger(exponent_of(value), times(exponent_of(slope), a.noise)) };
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

/* f64 is used only for a row in which every number is its mantissa. */
template <typename real> KERNEL_FN complex<real> from_row(const complex<wide> &a)
{
    if constexpr (IS_F64<real>)
        return { a.x.mantissa, a.y.mantissa };
    else
        return a;
}

/* Its value is the reference's plus the offset, unless `directly` gives it with less error. */
template <typename real, typename way>
KERNEL_FN offset_operand<real> operand_of(const row_entry &entry, rounded<real> offset,
                                          rounded<real> rest, way directly)
{
    rounded<real> base = exactly(from_row<real>(entry.value)), value = base + offset;
    if (offset.noise >= base.noise - 2 || !is_finite(value.number)) {
        rounded<real> direct = directly();
        if (direct.noise < value.noise || !is_finite(value.number))
            value = direct;
    }
    return { value, offset, rest };
}

/* A function of `a`, given its bend, and its derivative along a's offset and along a's rest. */
template <typename real>
OUTLINED_FN offset_operand<real>
function_of(uint32_t operation, const row_entry &entry, const offset_operand<real> &a,
            bend_of<complex<real>> its, complex<real> along_offset, complex<real> along_rest)
{
    const int32_t gain = exponent_of(from_row<real>(entry.slope));
    const rounded<real> straight = { along_offset, times(gain, a.offset.noise) };
    const rounded<real> rest = { along_rest, times(gain, a.rest.noise) };
    const int32_t lost_bits = a.offset.noise - exponent_of(a.offset.number);
    rounded<real> bend = { its.amount, times(exponent_of(its.amount), lost_bits) }, value = {};
    if (its.kind == BEND_FAR) {
        value = value_of(operation, a.value);
        bend = value + -exactly(from_row<real>(entry.value)) + -straight;
    }
    return operand_of(entry, straight + bend, rest + bend,
                      [&] { return its.kind == BEND_FAR ? value : value_of(operation, a.value); });
}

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
        return from_row<real>(row[at].value);
    }

    KERNEL_METHOD operand variable(uint32_t at, uint32_t which) const
    {
        rounded<real> offset = exactly(offsets[which]);
        return { exactly(reference(at)) + offset, offset, { {}, NO_EXPONENT } };
    }

    KERNEL_METHOD operand constant(uint32_t at, double) const
    {
        return { exactly(reference(at)), { {}, NO_EXPONENT }, { {}, NO_EXPONENT } };
    }

    KERNEL_METHOD operand add(uint32_t at, const operand &a, const operand &b) const
    {
        return operand_of(row[at], a.offset + b.offset, a.rest + b.rest,
                          [&] { return a.value + b.value; });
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
        return operand_of(row[at], of_a * b.offset + of_b * a.offset + bend,
                          of_a * b.rest + of_b * a.rest + bend, [&] { return a.value * b.value; });
    }

    template <typename function> KERNEL_METHOD operand apply(uint32_t at, const operand &a)
    {
        const site<C> here = { reference(code[at].a), reference(at),
                               from_row<real>(row[at].slope) };
        const C &offset = a.offset.number;
        const bend_of<C> bend = is_zero(offset) ? bend_of<C>{} : function::bend(here, offset);
        is_smooth &= bend.kind == BEND_SMOOTH;
        cause = bend.kind == BEND_FAR ? at + 1 : cause;
        return function_of(code[at].operation, row[at], a, bend,
                           function::along(here.slope, offset),
                           function::along(here.slope, a.rest.number));
    }
};

template <typename real>
OUTLINED_FN offset_result<real> expression_offset(const struct expression &expression,
                                                  const row_entry *row,
                                                  const complex<real> *offsets)
{
    offset_arithmetic<real> arithmetic = { expression.code, row, offsets, true };
    offset_operand<real> result = interpret<TYPED_VARIABLES>(expression, arithmetic);
    return { result, arithmetic.is_smooth, arithmetic.cause };
}
