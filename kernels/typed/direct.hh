/* A typed formula's derivative, how a sample's orbit ends, and what is stored for it. */
#pragma once

#include "kernels/fractal/outcome.h"
#include "kernels/typed/orbit.hh"

/* ---- A value with one tangent ---- */

template <typename real> struct dual {
    complex<real> value, tangent;
};

template <typename real> struct dual_arithmetic {
    using operand = dual<real>;
    const operand *variables;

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

template <typename real>
OUTLINED_FN dual<real> expression_dual(const struct expression &expression,
                                       const dual<real> *variables)
{
    dual_arithmetic<real> arithmetic = { variables };
    return interpret(expression, arithmetic);
}

/* ---- The ending ---- */

/* A z that f64 cannot hold has escaped, whatever the bailout. */
template <typename real> KERNEL_FN bool has_overflowed(const complex<real> &z)
{
    return exponent_of(z) >= DBL_MAX_EXP;
}

/* log₂ log₂ (2 + |a|²). Where a grows as a power of itself, this grows in equal steps. */
KERNEL_FN double level_of(const complex<wide> &a)
{
    if (!is_finite(a))
        return portable_log2(2.0 * WIDE_RANGE);
    return portable_log2(to_double(real_log(norm(a) + wide(2.0), 0)) * M_LOG2E);
}

/* The one complex derivative that gives |z| the same gradient as the two tangents do. */
KERNEL_FN complex<wide> radial_derivative(const complex<wide> &z, const matrix<wide> &by)
{
    complex<wide> unit = z * (wide(1.0) / modulus(z)), back = { unit.x, -unit.y };
    return unit * complex<wide>{ (back * by.by_x).x, -(back * by.by_y).x };
}

enum typed_fate { TYPED_GOES_ON, TYPED_ESCAPED, TYPED_CONVERGED, TYPED_INSIDE, TYPED_LOST };

/* The last three values of z, and the derivatives of the last two by the sample's x and y. */
struct last_steps {
    motion<wide> at, by_x, by_y;
    complex<wide> earlier;
};

/* The smooth value is the time at which the level passed that of the radius, if it rose evenly
 * through the last step. It is continuous for any formula. TYPED_GOES_ON is for the limit. */
OUTLINED_FN struct typed_ending ending_of(const struct typed_program &program,
                                          double bailout_squared, enum typed_fate fate,
                                          uint64_t count, double trap, const last_steps &last)
{
    bool has_converged = fate == TYPED_CONVERGED;
    complex<wide> before = last.at.prev, after = last.at.z;
    complex<wide> radius = on_real_axis(bailout_squared < INFINITY ? wide(sqrt(bailout_squared))
                                                                   : wide_of(1, DBL_MAX_EXP));
    matrix<wide> by = { last.by_x.z, last.by_y.z };
    if (has_converged) {
        complex<wide> change = after - before;
        before = reciprocal(before - last.earlier);
        after = reciprocal(is_zero(change) ? on_real_axis(wide(0x1p-60)) : change);
        radius = on_real_axis(wide(1 / program.converge));
        by = -(after * after) * matrix<wide>{ by.by_x - last.by_x.prev, by.by_y - last.by_y.prev };
    }
    double from = level_of(before), share = (level_of(radius) - from) / (level_of(after) - from);

    /* What follows is in doubles, and squares z. */
    if (!is_finite(after))
        after = radius, by.by_x = by.by_y = on_real_axis(wide(INFINITY));
    complex<wide> derivative = program.is_conformal ? by.by_x : radial_derivative(after, by);
    int32_t shift = larger(exponent_of(after) - 250, 0);
    complex<double> w = converted<double>(scaled(after, -shift));
    complex<double> dw = converted<double>(scaled(derivative, -shift));
    complex<double> z = converted<double>(last.at.z);
    bool has_count = has_converged || fate == TYPED_ESCAPED;
    return { { has_count ? count : 0, w.x, w.y, dw.x, dw.y, fate == TYPED_GOES_ON },
             z.x,
             z.y,
             share > 0 ? (share < 1 ? share - 1 : 0) : -1,
             trap,
             has_converged,
             program.has_steps };
}

/* The least of `trap` and the trap's modulus here. */
KERNEL_FN double closer_trap(const struct typed_program &program, double trap, complex<double> c,
                             complex<double> z)
{
    if (!program.trap.length)
        return trap;
    const complex<double> variables[] = { c, z };
    double here = modulus(expression_value(program.trap, variables));
    return here < trap ? here : trap;
}

/* ---- The product ---- */

KERNEL_FN struct raw_sample typed_raw_of(const struct scene *scene,
                                         const struct typed_ending *ending)
{
    struct raw_sample raw = raw_of(scene, &ending->escape, scene->iteration.wants_derivative);
    if (!raw.count)
        return raw;
    if (!ending->has_steps)
        raw.fraction = (float)ending->fraction;
    struct scaled_vector z = scaled_vector_of(ending->x, ending->y);
    raw.turns = ending->has_converged ? -turns_of(z.x, z.y) : turns_of(raw.x, raw.y);
    raw.log_trap = (float)portable_log2(fmin(fmax(ending->trap, DBL_MIN), DBL_MAX));
    if (ending->has_converged)
        raw.modulus =
            (float)fmin(modulus(complex<double>{ ending->x, ending->y }), double(RAW_FARTHEST));
    return raw;
}

/* Stores the product of the region's element `at`. Colour is made from raw samples. */
KERNEL_FN void typed_deposit(const struct scene *scene, const struct region *region, uint32_t at,
                             const struct typed_ending *ending, void *element)
{
    const struct escape *escape = &ending->escape;
    enum product product = scene->product;
    bool is_raw = product == PRODUCT_RAW || product == PRODUCT_PATCH;
    if (product == PRODUCT_COUNT) {
        *(uint64_t *)element = escape->count;
    } else if (!is_raw && !escape->count) {
        *(double *)element =
            product == PRODUCT_PROBE && awaits_decision(scene, escape) ? INFINITY : NAN;
    } else if (is_raw || (product == PRODUCT_DISTANCE && scene->camera.is_exponential)) {
        struct raw_sample raw = typed_raw_of(scene, ending);
        if (scene->camera.is_exponential && product != PRODUCT_RAW)
            localise_distance(&scene->camera, region, at, &raw);
        if (is_raw)
            *(struct raw_sample *)element = raw;
        else
            *(double *)element = raw_distance(&raw);
    } else {
        *(double *)element = product == PRODUCT_DISTANCE ? distance_field(scene, escape)
                             : ending->has_steps
                                 ? smooth_field(scene, escape)
                                 : (double)(int64_t)escape->count + ending->fraction;
    }
}
