#include "formula/step.h"

#include "base/macros.h"
#include "kernels/formula/interpreter.hh"

const struct formula_step *formula_step_of(const struct formula_program *formula, uint32_t phase)
{
    static const struct formula_step square = { 2, { OP_SQR, OP_ADD } };
    return formula_is_quadratic(formula) ? &square : &formula->steps[phase];
}

namespace
{

/* The kernels' operands use fma(), which is a slow call in code built for every processor. */
template <int tangents> struct double_operand {
    plane_vector z, dz[2];

    void fold(bool x, bool y, uint32_t)
    {
        negate(x && signbit(z.x), y && signbit(z.y));
    }

    void negate(bool x, bool y)
    {
        double x_sign = x ? -1 : 1, y_sign = y ? -1 : 1;
        z = { z.x * x_sign, z.y * y_sign };
        for (int i = 0; i < tangents; i++)
            dz[i] = { dz[i].x * x_sign, dz[i].y * y_sign };
    }

    void square()
    {
        multiply(*this);
    }

    void multiply(const double_operand &by)
    {
        for (int i = 0; i < tangents; i++) {
            plane_vector a = times(dz[i], by.z), b = times(z, by.dz[i]);
            dz[i] = { a.x + b.x, a.y + b.y };
        }
        z = times(z, by.z);
    }

    static plane_vector times(plane_vector a, plane_vector b)
    {
        return { a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
    }
};

struct in_place_operand {
    const step_arithmetic &arithmetic;
    void *numbers;

    void fold(bool x, bool y, uint32_t column)
    {
        if (column)
            arithmetic.note_fold(numbers);
        negate(x, y, true);
    }

    void negate(bool x, bool y, bool only_if_negative = false)
    {
        if (x)
            arithmetic.negate(numbers, 0, only_if_negative);
        if (y)
            arithmetic.negate(numbers, 1, only_if_negative);
    }

    void square()
    {
        arithmetic.square(numbers);
    }

    void multiply(const in_place_operand &)
    {
        arithmetic.multiply(numbers);
    }

    in_place_operand(const in_place_operand &) = default;

    /* The interpreter assigns only to store. */
    void operator=(const in_place_operand &) // NOLINT(bugprone-unhandled-self-assignment)
    {
        arithmetic.store(numbers);
    }
};

struct traits_operand {
    formula_traits *traits;
    uint32_t phase, flags_applied;

    void fold(bool x, bool y, uint32_t column)
    {
        traits->inner_folds[phase] = column;
        traits->fold_columns = MAX(traits->fold_columns, 1 + column);
        negate(x, y);
    }

    void negate(bool x, bool)
    {
        traits->mirrors_x |= x;
        flags_applied++;
    }

    void square()
    {
        traits->squares += 1;
    }

    void multiply(const traits_operand &by)
    {
        traits->squares += 2;
        traits->is_conformal &= by.flags_applied == flags_applied;
    }
};

} // namespace

struct plane_vector step_in_doubles(const struct formula_step *step, struct plane_vector z,
                                    struct plane_vector tangents[2])
{
    if (!tangents)
        return interpret(*step, double_operand<0>{ z }).z;
    auto after = interpret(*step, double_operand<2>{ z, { tangents[0], tangents[1] } });
    tangents[0] = after.dz[0], tangents[1] = after.dz[1];
    return after.z;
}

void step_in_place(const struct formula_step *step, const struct step_arithmetic *arithmetic,
                   void *numbers)
{
    interpret(*step, in_place_operand{ *arithmetic, numbers });
}

struct formula_traits formula_traits_of(const struct formula_program *formula)
{
    struct formula_traits traits = { 0, true };
    for (uint32_t phase = 0; phase < formula_phases(formula); phase++)
        interpret(*formula_step_of(formula, phase), traits_operand{ &traits, phase });
    traits.squares /= formula_phases(formula);
    return traits;
}
