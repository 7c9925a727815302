#include "typed/exact.hh"

#include <ctype.h>

/* Of an orbit's bits, so many may be rounding errors when it returns. */
constexpr int32_t RETURN_SLACK = 48;

precise precise_of_decimal(mpfr_prec_t bits, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    precise number(bits);
    mpfr_set_str(number.get(), digits, 10, MPFR_RNDN);
    return number;
}

/* ---- Expressions ---- */

exact_expression::exact_expression(const struct expression &its_code, const char *text,
                                   mpfr_prec_t bits)
    : code(its_code), values(code.length, on_real_axis(precise(bits, wide(0.0)))), slopes(values)
{
    for (uint32_t at = 0; at < code.length; at++) {
        const struct instruction &its = code.code[at];
        if (its.operation != DO_CONSTANT)
            continue;
        precise &value = values[at].x;
        const char *spelling = text + its.column - 1;
        if (!its.b)
            value = number_like(value, code.constants[its.a]);
        else if (tolower(*spelling) == 'p')
            mpfr_const_pi(value.get(), MPFR_RNDN);
        else if (tolower(*spelling) == 'e')
            value = real_exp(number_like(value, 1));
        else
            mpfr_strtofr(value.get(), spelling, NULL, 10, MPFR_RNDN);
    }
}

/* Its operands are the row's own values. */
struct exact_expression::recording {
    using operand = const exact *;
    exact_expression &row;
    operand variables[TYPED_VARIABLES];

    operand keep(uint32_t at, const exact &value) const
    {
        return &(row.values[at] = value);
    }
    operand variable(uint32_t at, uint32_t which) const
    {
        return keep(at, *variables[which]);
    }
    operand constant(uint32_t at, double) const
    {
        return &row.values[at];
    }
    operand add(uint32_t at, operand a, operand b) const
    {
        return keep(at, *a + *b);
    }
    operand subtract(uint32_t at, operand a, operand b) const
    {
        return keep(at, *a - *b);
    }
    operand multiply(uint32_t at, operand a, operand b) const
    {
        return keep(at, *a * *b);
    }
    template <typename function> operand apply(uint32_t at, operand a) const
    {
        operand value = keep(at, function::value(*a));
        row.slopes[at] = slope_at<function>(*a, *value);
        return value;
    }
};

/* Its operands are tangents. */
struct exact_expression::replaying {
    using operand = exact;
    const exact_expression &row;
    const exact *variables[TYPED_VARIABLES];

    exact variable(uint32_t, uint32_t which) const
    {
        return *variables[which];
    }
    exact constant(uint32_t at, double) const
    {
        return complex_like(row.values[at], 0);
    }
    exact add(uint32_t, const exact &a, const exact &b) const
    {
        return a + b;
    }
    exact subtract(uint32_t, const exact &a, const exact &b) const
    {
        return a - b;
    }
    exact multiply(uint32_t at, const exact &a, const exact &b) const
    {
        const struct instruction &its = row.code.code[at];
        if (is_zero(a) && is_zero(b))
            return a;
        return row.values[its.a] * b + row.values[its.b] * a;
    }
    template <typename function> exact apply(uint32_t at, const exact &a) const
    {
        return is_zero(a) ? a : function::along(row.slopes[at], a);
    }
};

exact exact_expression::evaluate(const exact &c, const motion<precise> &at)
{
    recording arithmetic = { *this, { &c, &at.z, &at.prev } };
    return *interpret<TYPED_VARIABLES>(code, arithmetic);
}

exact exact_expression::derivative(const exact &dc, const motion<precise> &tangent) const
{
    replaying arithmetic = { *this, { &dc, &tangent.z, &tangent.prev } };
    return interpret<TYPED_VARIABLES>(code, arithmetic);
}

void exact_expression::copy_row(row_entry *row) const
{
    for (uint32_t at = 0; at < code.length; at++)
        row[at] = { converted<wide>(values[at]), converted<wide>(slopes[at]) };
}

/* ---- Orbits ---- */

exact_formula::exact_formula(const struct typed_formula &formula, double its_bailout_squared,
                             mpfr_prec_t bits)
    : program(formula.program), start(program.start, formula.start, bits),
      bailout_squared(precise_of_decimal(bits, sqrt(its_bailout_squared))),
      converge_squared(precise_of_decimal(bits, program.converge)),
      zero(on_real_axis(precise(bits, wide(0.0)))), one(complex_like(zero, 1)),
      imaginary_one(flip_function::value(one))
{
    for (uint32_t phase = 0; phase < formula_phases(&program.hybrid); phase++)
        steps.emplace_back(program.steps[phase], formula.text, bits);
    bailout_squared = bailout_squared * bailout_squared;
    converge_squared = converge_squared * converge_squared;
}

enum typed_fate exact_formula::fate_at(const motion<precise> &at) const
{
    if (has_overflowed(at.z) || is_negative(bailout_squared - norm(at.z)))
        return TYPED_ESCAPED;
    return is_negative(norm(at.z - at.prev) - converge_squared) ? TYPED_CONVERGED : TYPED_GOES_ON;
}

uint64_t cycle_watch::period_at(const motion<precise> &at, uint64_t count, uint32_t phases)
{
    if (count % phases)
        return 0;
    int32_t near = RETURN_SLACK - (int32_t)at.z.x.bits();
    if (count && exponent_of(at.z - checkpoint.z) < near &&
        exponent_of(at.prev - checkpoint.prev) < near)
        return count - checkpoint_count;
    if (!count || count >= 2 * checkpoint_count)
        checkpoint = at, checkpoint_count = count;
    return 0;
}

exact_sample::exact_sample(exact_formula &formula, const exact &place, const exact *julia,
                           wide unit)
    : c(julia ? *julia : place), at{ formula.zero, formula.zero }, by_x(at),
      by_y(at), so_far{ {}, 0, 0, INFINITY, TYPED_GOES_ON }
{
    if (julia) {
        at.z = place;
        by_x.z.x = by_y.z.y = precise(c.x.bits(), unit);
    } else {
        move(formula, formula.start, unit);
    }
    watch.period_at(at, 0, formula_phases(&formula.program.hybrid));
}

void exact_sample::move(exact_formula &formula, exact_expression &expression, wide dc)
{
    const precise unit(c.x.bits(), dc);
    so_far.earlier = { converted<wide>(at.prev), converted<wide>(by_x.prev),
                       converted<wide>(by_y.prev) };
    at = { expression.evaluate(c, at), at.z };
    by_x = { expression.derivative(formula.one * unit, by_x), by_x.z };
    by_y = { formula.program.is_conformal
                 ? by_x.z * formula.imaginary_one
                 : expression.derivative(formula.imaginary_one * unit, by_y),
             by_y.z };
}

void exact_sample::take_step(exact_formula &formula, wide dc)
{
    move(formula, formula.steps[formula_phase_at(&formula.program.hybrid, so_far.count)], dc);
    so_far.count++;
    so_far.trap =
        closer_trap(formula.program, so_far.trap, converted<double>(c), converted<double>(at.z));
    so_far.fate = formula.fate_at(at);
    if (so_far.fate == TYPED_GOES_ON && !so_far.period)
        so_far.period = watch.period_at(at, so_far.count, formula_phases(&formula.program.hybrid));
    if (so_far.period)
        so_far.fate = TYPED_INSIDE;
}

last_steps<wide> exact_sample::last() const
{
    return { converted<wide>(at), converted<wide>(by_x), converted<wide>(by_y), so_far.earlier };
}

/* ---- A sample in flat memory ---- */

constexpr size_t SAMPLE_NUMBERS = 18;

template <typename action> void exact_sample::each_number(action act)
{
    exact *const numbers[SAMPLE_NUMBERS / 2] = {
        &c,
        &at.z,
        &at.prev,
        &by_x.z,
        &by_x.prev,
        &by_y.z,
        &by_y.prev,
        &watch.checkpoint.z,
        &watch.checkpoint.prev,
    };
    for (exact *number : numbers)
        act(number->x), act(number->y);
}

size_t exact_sample::flat_bytes(mpfr_prec_t bits)
{
    return sizeof(progress) + sizeof(uint64_t) + SAMPLE_NUMBERS * precise::flat_bytes(bits);
}

void exact_sample::store(char *to)
{
    to = (char *)mempcpy(to, &so_far, sizeof so_far);
    to = (char *)mempcpy(to, &watch.checkpoint_count, sizeof(uint64_t));
    each_number([&](const precise &number) { number.store(&to); });
}

void exact_sample::load(const char *from)
{
    memcpy(&so_far, from, sizeof so_far);
    memcpy(&watch.checkpoint_count, from + sizeof so_far, sizeof(uint64_t));
    from += sizeof so_far + sizeof(uint64_t);
    each_number([&](precise &number) { number = precise::load(&from); });
}
