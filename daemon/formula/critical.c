#include "formula/critical.h"

#include <complex.h>

#define SENSITIVITY_STEPS 16384 /* a longer gate is beyond f64 in any case */
#define COUNT_STEPS (1 << 20)

/* Of dz/dz₁. One that has fallen so low is on its way to a cycle, and no gate is that narrow. Once
 * it is so high, later steps add nothing. */
#define DERIVATIVE_ATTRACTED 1e-12
#define DERIVATIVE_SCATTERED 1e12
#define DERIVATIVE_RECOVERED (1.0 / 16)

static double complex constant_of(const struct view *view)
{
    return mpfr_get_d(view->julia.re, MPFR_RNDN) + I * mpfr_get_d(view->julia.im, MPFR_RNDN);
}

static double norm_of(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* The step, before c is added. */
static double complex step_of(const struct formula_step *step, double complex z)
{
    double complex stored = 0;
    for (const uint8_t *op = step->code;; op++) {
        double x = *op & OP_ABS_X ? fabs(creal(z)) : creal(z);
        double y = *op & OP_ABS_Y ? fabs(cimag(z)) : cimag(z);
        z = (*op & OP_NEG_X ? -x : x) + I * (*op & OP_NEG_Y ? -y : y);
        if (op_action(*op) == OP_ADD)
            return z;
        if (op_action(*op) == OP_STORE)
            stored = z;
        else
            z *= op_action(*op) == OP_SQR ? z : stored;
    }
}

static double complex next_point(const struct view *view, uint64_t count, double complex z,
                                 double complex c)
{
    const struct formula_program *formula = &view->formula;
    return c + (formula_is_quadratic(formula)
                    ? z * z
                    : step_of(&formula->steps[formula_phase_at(formula, count)], z));
}

/* An error in a step is like one in z₁ that is smaller by |dz/dz₁| so far. It matters only if the
 * orbit later leaves the parabolic gate, as no orbit does that is drawn into a cycle. */
static double sensitivity_from(const struct view *view, uint32_t phase, uint64_t iterations)
{
    double complex c = constant_of(view), z = c;
    double derivative = 1, sum = 0, sensitivity = 1;
    for (uint64_t step = 0; step / 2 < iterations; step++) {
        if (step == SENSITIVITY_STEPS)
            return sum;
        sum += 1 / derivative;
        uint64_t count = phase + step + 1;
        uint32_t degree = formula_degree(&view->formula, formula_phase_at(&view->formula, count));
        derivative *= degree * __builtin_powi(sqrt(norm_of(z)), (int)degree - 1);
        z = next_point(view, count, z, c);
        if (derivative >= DERIVATIVE_RECOVERED)
            sensitivity = sum;
        if (!(derivative > DERIVATIVE_ATTRACTED && derivative < DERIVATIVE_SCATTERED))
            break;
    }
    return sensitivity;
}

double critical_sensitivity(const struct view *view, uint64_t iterations)
{
    double most = 0;
    for (uint32_t phase = 0; phase < formula_phases(&view->formula); phase++)
        most = fmax(most, sensitivity_from(view, phase, iterations));
    return most;
}

uint64_t critical_count(const struct view *view)
{
    double complex c = constant_of(view), z = c;
    for (uint64_t count = 1; count <= COUNT_STEPS; z = next_point(view, count++, z, c))
        if (norm_of(z) > 4)
            return count;
    return 0;
}
