#include "view/critical.h"

#include "formula/step.h"

#define SENSITIVITY_STEPS 16384 /* a longer gate is beyond f64 in any case */
#define COUNT_STEPS (1 << 20)

/* Bounds on |dz/dz₁|. Below the first, the orbit is being drawn into a cycle. Above the second,
 * later steps add nothing to the sensitivity. At the third, the orbit has left a gate. */
#define DERIVATIVE_ATTRACTED 1e-12
#define DERIVATIVE_SCATTERED 1e12
#define DERIVATIVE_RECOVERED (1.0 / 16)

static struct plane_vector constant_of(const struct view *view)
{
    return (struct plane_vector){ mpfr_get_d(view->julia.re, MPFR_RNDN),
                                  mpfr_get_d(view->julia.im, MPFR_RNDN) };
}

static double norm_of(struct plane_vector z)
{
    return z.x * z.x + z.y * z.y;
}

static struct plane_vector next_point(const struct view *view, uint64_t count,
                                      struct plane_vector z, struct plane_vector c)
{
    const struct formula_program *formula = &view->formula;
    z = step_in_doubles(formula_step_of(formula, formula_phase_at(formula, count)), z, NULL);
    return (struct plane_vector){ z.x + c.x, z.y + c.y };
}

/* An error in a step is like one in z₁ that is smaller by |dz/dz₁| so far. It matters only if the
 * orbit later leaves the parabolic gate, as no orbit does that is drawn into a cycle. */
static double sensitivity_from(const struct view *view, uint32_t phase, uint64_t iterations)
{
    struct plane_vector c = constant_of(view), z = c;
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
    struct plane_vector c = constant_of(view), z = c;
    for (uint64_t count = 1; count <= COUNT_STEPS; z = next_point(view, count++, z, c))
        if (norm_of(z) > 4)
            return count;
    return 0;
}

bool critical_is_neutral(const struct view *view, uint64_t steps)
{
    struct plane_vector c = constant_of(view), z = c;
    double gain = 1; /* |dz/dz₁|², which beside a parabolic point falls only as a power of n */
    for (; steps && gain > 0x1p-200 && gain < 0x1p80; steps--) {
        gain *= 4 * norm_of(z);
        z = (struct plane_vector){ z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y };
    }
    return steps == 0;
}
