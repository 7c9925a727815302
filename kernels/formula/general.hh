/* Any formula_program, with the members that quadratic.hh explains.
 *
 * Where every step is one squaring between folds, as for the Burning Ship, the Tricorn, the Celtic
 * and their hybrids, a second instance runs the same operands with no interpreter around them. */
#pragma once

#include "kernels/formula/interpreter.hh"
#include "kernels/formula/operands.hh"
#include "kernels/fractal/iteration.h"
#include "kernels/perturb/orbit.hh"

template <typename number_type, bool only_squares> struct program_formula {
    using real = number_type;
    using extended = floatexp_t<real>;
    template <typename other> using in = program_formula<other, only_squares>;
    template <typename T> using jacobian = matrix<T>;
    using extended_jacobian = matrix_exp<real>;

    static constexpr bool HAS_ONE_PHASE = false;
    static constexpr bool HAS_HIGH_DEGREE = !only_squares;
    static constexpr int SERIES_TERMS = 1;

    KERNEL_METHOD program_formula(const struct iteration &iteration, uint64_t count)
        : program(&iteration.formula), phase(formula_phase_at(program, count))
    {
    }

    KERNEL_METHOD void next()
    {
        phase = phase + 1 < program->count ? phase + 1 : 0;
        index++;
    }

    KERNEL_METHOD void follow(const orbit_tables_of<program_formula> &its_orbit, uint32_t its_index,
                              bool its_in_bla)
    {
        orbit = &its_orbit, index = its_index, in_bla = its_in_bla;
    }

    KERNEL_METHOD int critical_orbit() const
    {
        return ORBIT_CRITICAL + phase;
    }

    KERNEL_METHOD int32_t degree() const
    {
        return only_squares ? 2 : program->steps[phase].degree;
    }

    template <typename T> KERNEL_METHOD static matrix<T> times_identity(T factor)
    {
        return { { factor, T(0) }, { T(0), factor } };
    }

    /* Colours need only the gradient of |z|²/2, which is Jᵀz. A conformal map with the derivative
     * d has the gradient z·d̄, so d = conj(Jᵀz / z) stands for J. */
    KERNEL_METHOD static void report_derivative(struct escape *escape, matrix<real> dz)
    {
        complex<double> z = { escape->x, escape->y };
        double scale = 1 / norm(z), x = z.x * scale, y = z.y * scale;
        complex<double> d =
            z * complex<double>{ x * dz.by_x.x + y * dz.by_x.y, -(x * dz.by_y.x + y * dz.by_y.y) };
        escape->dx = d.x, escape->dy = d.y;
    }

    /* ---- Direct iteration ---- */

    template <typename T> KERNEL_METHOD complex<T> step(complex<T> z, complex<T> c) const
    {
        return run(direct_operand<T>{ z, times_identity(T(0)) }).z + c;
    }

    template <typename T>
    KERNEL_METHOD matrix<T> differentiate(matrix<T> dz, complex<T> z, T dc) const
    {
        return plus_identity(run(direct_operand<T>{ z, dz }).dz, dc);
    }

    KERNEL_METHOD static bool is_known_interior(complex<real>)
    {
        return false;
    }

    /* ---- Perturbation ---- */

    KERNEL_METHOD complex<real> perturb(complex<real> Z, complex<real> z, complex<real> c,
                                        matrix<real> *dz, real dc) const
    {
        auto after = run(operand<plain_arithmetic>{ Z, z, dz ? *dz : matrix<real>{}, this });
        if (dz)
            *dz = plus_identity(after.dz, dc);
        return after.z + c;
    }

    KERNEL_METHOD extended perturb(extended Z, extended z) const
    {
        return run_extended(Z, z).z;
    }

    KERNEL_METHOD extended_jacobian jacobian_at(extended Z,
                                                extended z = { 0, 0, -FLOATEXP_RANGE }) const
    {
        return floatexp_normal(run_extended(Z, z).dz);
    }

    /* A product of degree k has an offset of at most k·|z|/|Z| of its own size. So the terms in z²
     * are within degree/2·|z|/|Z| of the linear ones. A fold is exactly linear until it is crossed,
     * which takes an offset as large as the part that it folds. */
    int64_t linear_radius(extended Z, int32_t bits) const
    {
        bound_operand<program_formula> bound = { this, bits - 1 };
        int64_t octaves = interpret(program->steps[phase], bound).octaves;
        return floatexp_log2(Z) - octaves - (32 - __builtin_clz(degree() - 1));
    }

    KERNEL_METHOD struct orbit_value fold(uint32_t column) const
    {
        size_t row = in_bla ? orbit->start_of(index) : index;
        return orbit->folds[row * orbit->shape.fold_columns + column];
    }

  private:
    const struct formula_program *program;
    uint32_t phase;
    const orbit_tables_of<program_formula> *orbit = nullptr;
    uint32_t index = 0;
    bool in_bla = false;

    template <template <typename> class arithmetic>
    using operand = offset_operand<real, arithmetic<real>, program_formula>;

    /* The step, up to where c is added. */
    template <typename value> KERNEL_METHOD value run(value z) const
    {
        const struct formula_step &step = program->steps[phase];
        if (!only_squares)
            return interpret(step, z);
        apply_flags(z, step.code[0], 0, value::HAS_CHEAP_FLAGS);
        z.square();
        if (value::HAS_CHEAP_FLAGS || step.code[1] != OP_ADD)
            apply_flags(z, step.code[1], 1, value::HAS_CHEAP_FLAGS);
        return z;
    }

    KERNEL_METHOD auto run_extended(extended Z, extended z) const
    {
        auto identity = with_exponent(times_identity(real(1)), 0);
        return run(operand<extended_arithmetic>{ Z, z, identity, this });
    }

    template <typename T> KERNEL_METHOD static matrix<T> plus_identity(matrix<T> a, T factor)
    {
        return { { a.by_x.x + factor, a.by_x.y }, { a.by_y.x, a.by_y.y + factor } };
    }
};

template <typename real> using folded_squares = program_formula<real, true>;
template <typename real> using general = program_formula<real, false>;
