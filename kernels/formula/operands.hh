/* What a formula's instructions do to a value on its way through a step. An operand carries its
 * Jacobian along, and the compiler drops that where nobody reads it. */
#pragma once

#include "kernels/formula/program.h"
#include "kernels/number/matrix.hh"
#include "kernels/perturb/reference.h"

template <typename T> KERNEL_FN T negated_if(bool holds, T a)
{
    return holds ? -a : a;
}

template <typename T> KERNEL_FN T abs_if(bool holds, T a)
{
    return holds ? fabs(a) : a;
}

#ifdef __CUDA_ARCH__
/* On the sign bit, an abs and a negation together are one integer instruction. In f64 they would
 * be two additions and two selections, each waiting for the last. */
KERNEL_FN double abs_if(bool holds, double a)
{
    return __hiloint2double(__double2hiint(a) & ~((uint32_t)holds << 31), __double2loint(a));
}

KERNEL_FN double negated_if(bool holds, double a)
{
    return __hiloint2double(__double2hiint(a) ^ (uint32_t)holds << 31, __double2loint(a));
}
#endif

/* Lane by lane, on the CPU. */
template <typename mask, typename T> KERNEL_FN T negated_if(mask holds, T a)
{
    return select(holds, -a, a);
}

template <typename vector, typename mask> KERNEL_FN void negate_parts(vector &a, mask x, mask y)
{
    a.x = negated_if(x, a.x);
    a.y = negated_if(y, a.y);
}

template <typename jacobian, typename mask> KERNEL_FN void negate_rows(jacobian &a, mask x, mask y)
{
    negate_parts(a.by_x, x, y);
    negate_parts(a.by_y, x, y);
}

/* z itself, for direct iteration. */
template <typename T> struct direct_operand {
    complex<T> z;
    matrix<T> dz;

    /* Whether applying a flag that is not set costs less than a branch around it. A GPU's branch
     * holds up its warp for longer than a whole step takes. */
#ifdef __CUDA_ARCH__
    static constexpr bool HAS_CHEAP_FLAGS = true;
#else
    static constexpr bool HAS_CHEAP_FLAGS = false;
#endif

    KERNEL_METHOD void fold(bool x, bool y, uint32_t)
    {
        decltype(z.x < z.x) none = {};
        negate_rows(dz, x ? z.x < T(0) : none, y ? z.y < T(0) : none);
        z = { abs_if(x, z.x), abs_if(y, z.y) };
    }

    KERNEL_METHOD void negate(bool x, bool y)
    {
        negate_parts(z, x, y);
        negate_rows(dz, x, y);
    }

    KERNEL_METHOD void square()
    {
        dz = (z + z) * dz;
        z = { fma(z.x, z.x, -z.y * z.y), (z.x + z.x) * z.y };
    }

    KERNEL_METHOD void multiply(const direct_operand &by)
    {
        dz = by.z * dz + z * by.dz;
        z = z * by.z;
    }
};

/* The arithmetic of an offset, in plain numbers or in floatexp. */
template <typename real> struct plain_arithmetic {
    using vector = complex<real>;
    using jacobian = matrix<real>;
    static constexpr bool MAY_BE_TINY = false;

    template <typename A> KERNEL_METHOD static A sum(A a, A b)
    {
        return a + b;
    }

    template <typename A> KERNEL_METHOD static A product(vector a, A b)
    {
        return a * b;
    }

    KERNEL_METHOD static vector twice_plus(vector a, vector b)
    {
        return { fma(real(2), a.x, b.x), fma(real(2), a.y, b.y) };
    }

    KERNEL_METHOD static int32_t exponent(vector)
    {
        return 0;
    }

    KERNEL_METHOD static vector in_units_of(vector a, vector)
    {
        return a;
    }
};

template <typename real> struct extended_arithmetic {
    using vector = floatexp_t<real>;
    using jacobian = matrix_exp<real>;
    static constexpr bool MAY_BE_TINY = true;

    template <typename A> KERNEL_METHOD static A sum(A a, A b)
    {
        return floatexp_add(a, b);
    }

    template <typename A> KERNEL_METHOD static A product(vector a, A b)
    {
        return floatexp_normal(floatexp_multiply(a, b));
    }

    KERNEL_METHOD static vector twice_plus(vector a, vector b)
    {
        return floatexp_add(floatexp_twice(a), b);
    }

    KERNEL_METHOD static int32_t exponent(vector a)
    {
        return a.exponent;
    }

    KERNEL_METHOD static vector in_units_of(vector a, vector unit)
    {
        return floatexp_at(a, unit.exponent);
    }
};

/* An offset z from a value Z of the reference, with the Jacobian of Z + z. `exact.fold(n)` gives
 * the reference's own Z, to each part's last bit, as it enters the fold in column n of ORBIT_FOLDS.
 */
template <typename real, typename arithmetic, typename reference> struct offset_operand {
    using A = arithmetic;
    typename A::vector Z, z;
    typename A::jacobian dz;
    const reference *exact;

    static constexpr bool HAS_CHEAP_FLAGS = false;

    /* A fold at the start of a step sees a stored point, whose smaller part is good until it
     * underflows. Later ones see a product, whose smaller part has cancelled: past this many
     * octaves it would misplace the fold by more than 2⁻³⁷ of z in f64, or 2⁻¹⁹ in f32. */
    static constexpr int32_t STORED_OCTAVES = 24, PRODUCT_OCTAVES = sizeof(real) == 8 ? 16 : 5;

    KERNEL_METHOD void fold(bool x, bool y, uint32_t column)
    {
        auto beside = A::in_units_of(Z, z);
        bool x_is_negative = Z.x < 0, y_is_negative = Z.y < 0;
        if ((A::MAY_BE_TINY || column) && is_near_fold(x, y, column)) {
            struct orbit_value value = exact->fold(column);
            x_is_negative = value.x < 0, y_is_negative = value.y < 0;
            Z.x = scaled(value.x, value.x_exponent - A::exponent(Z));
            Z.y = scaled(value.y, value.y_exponent - A::exponent(Z));
            beside.x = scaled(value.x, value.x_exponent - A::exponent(z));
            beside.y = scaled(value.y, value.y_exponent - A::exponent(z));
        }
        bool x_turns = x && fold_part(x_is_negative, beside.x, Z.x, z.x);
        bool y_turns = y && fold_part(y_is_negative, beside.y, Z.y, z.y);
        negate_rows(dz, x_turns, y_turns);
    }

    KERNEL_METHOD void negate(bool x, bool y)
    {
        negate_parts(Z, x, y);
        negate_parts(z, x, y);
        negate_rows(dz, x, y);
    }

    /* (Z + z)² − Z² = (2Z + z)·z */
    KERNEL_METHOD void square()
    {
        auto factor = A::twice_plus(Z, z);
        dz = A::product(A::sum(factor, z), dz);
        z = A::product(factor, z);
        Z = A::product(Z, Z);
    }

    /* (Z + z)(S + s) − Z·S = (S + s)·z + Z·s */
    KERNEL_METHOD void multiply(const offset_operand &by)
    {
        auto whole = A::sum(by.Z, by.z);
        dz = A::sum(A::product(whole, dz), A::product(A::sum(Z, z), by.dz));
        z = A::sum(A::product(whole, z), A::product(Z, by.z));
        Z = A::product(Z, by.Z);
    }

  private:
    KERNEL_METHOD bool is_near_fold(bool x, bool y, uint32_t column) const
    {
        int32_t octaves = column ? PRODUCT_OCTAVES : STORED_OCTAVES;
        int32_t least = magnitude_key(Z.x, Z.y) - octaves * number<real>::KEY_OCTAVE;
        return (x && magnitude_key(Z.x, Z.x) < least) || (y && magnitude_key(Z.y, Z.y) < least);
    }

    KERNEL_METHOD static real scaled(double part, int32_t exponent)
    {
        return (real)(part * power_of_two(exponent));
    }

    /* With s the sign of X, |X + x| − |X| = max(s·x, −2|X| − s·x), and neither cancels. This is
     * "diffabs" (laser blaster, 2014). `beside` is X in x's units. True if X + x was negative. */
    KERNEL_METHOD static bool fold_part(bool is_negative, real beside, real &X, real &x)
    {
        real kept = is_negative ? -x : x, mirrored = fma(real(-2), fabs(beside), -kept);
        bool crosses = mirrored > kept;
        x = crosses ? mirrored : kept;
        X = fabs(X);
        return is_negative != crosses;
    }
};

/* How many octaves below Z an offset must be, if it is to cross no fold. */
template <typename reference> struct bound_operand {
    const reference *exact;
    int64_t octaves;

    /* Radii are whole exponents, and each level of a BLA table can pass one by a bit or so. That is
     * harmless where it only lets in a larger z², but a fold must never be crossed. */
    static constexpr int FOLD_BITS = 16;

    KERNEL_METHOD void fold(bool of_x, bool of_y, uint32_t column)
    {
        struct orbit_value value = exact->fold(column);
        int64_t x = floatexp_normal(floatexp_of(value.x, 0, value.x_exponent)).exponent;
        int64_t y = floatexp_normal(floatexp_of(value.y, 0, value.y_exponent)).exponent;
        int64_t x_short = of_x ? y - x : 0, y_short = of_y ? x - y : 0;
        int64_t needed = FOLD_BITS + (x_short > y_short ? x_short : y_short);
        octaves = needed > octaves ? needed : octaves;
    }

    KERNEL_METHOD void negate(bool, bool)
    {
    }

    KERNEL_METHOD void square()
    {
    }

    KERNEL_METHOD void multiply(const bound_operand &)
    {
    }
};
