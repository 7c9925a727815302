#include "render/precision.h"

#include <float.h>
#include <string.h>

#include "formula/dynamics.h"
#include "formula/typed.h"
#include "reference/references.h"
#include "view/critical.h"

/* Rounding acts like moving c by some units in the last place. A stable pixel keeps its count
 * within a hundredth of its width, and this makes that hundredth 32 such units. */
#define ULPS_A_SAMPLE 3200

#define F32_REACH 1e15 /* its square is still a float */

/* The step that escapes raises z to its degree. This leaves f32 47 octaves for the derivative. */
#define F32_OCTAVES 80

/* A move of the sample changes ln |zₙ − zₙ₋₁| by at least so many times as much, where it matters.
 */
#define CONVERGING_GAIN 32
#define PARTING_STEPS 4

static double nearest(mpfr_srcptr value)
{
    return mpfr_get_d(value, MPFR_RNDN);
}

static double length_of(mpfr_srcptr x, mpfr_srcptr y)
{
    return hypot(nearest(x), nearest(y));
}

static double stretch_of(const struct view *view)
{
    return exp2(fabs(view->stretch.octaves));
}

static double reach_of(const struct view *view)
{
    return length_of(view->centre.re, view->centre.im) +
           length_of(view->span_x, view->span_y) / 2 * stretch_of(view) +
           length_of(view->julia.re, view->julia.im);
}

bool precision_f32_has_range(const struct view *view, double bailout)
{
    double largest = view->is_julia ? fmax(bailout, reach_of(view)) : bailout;
    uint32_t degree = formula_max_degree(&view->formula);
    return !view->typed && (degree == 2 || degree * log2(largest) <= F32_OCTAVES);
}

/* How far apart the orbits of the centre and of its neighbour come in their first steps. A formula
 * such as z² + c³ − 2 is much deeper around 0 than its view. */
static double first_parting(const struct view *view, double detail)
{
    const struct typed_program *program = &typed_formula_of(view->typed)->program;
    double re = nearest(view->centre.re), im = nearest(view->centre.im), most = 0;
    double orbits[2][TYPED_VARIABLES][2] = { { { re, im } }, { { re + detail, im } } };
    const double *z = orbits[0][VARIABLE_Z], *other = orbits[1][VARIABLE_Z];
    for (int step = 0; step < PARTING_STEPS; step++) {
        for (int i = 0; i < 2; i++) {
            double next[2];
            expression_value_f64(step ? typed_step_at(program, step - 1) : &program->start,
                                 orbits[i][0], next);
            memcpy(orbits[i][VARIABLE_PREV], orbits[i][VARIABLE_Z], sizeof next);
            memcpy(orbits[i][VARIABLE_Z], next, sizeof next);
        }
        most = fmax(most, hypot(z[0] - other[0], z[1] - other[1]) / fmax(hypot(z[0], z[1]), 1));
    }
    return most;
}

/* Nothing is known of its dynamics, so this errs towards perturbation, which watches its errors. An
 * orbit that starts at the sample is like a Julia set's. One that converges is judged by the
 * difference of two rounded numbers, which neighbours change by a share of `converge`. */
static double typed_detail(const struct view *view, double detail)
{
    const struct typed_formula *typed = typed_formula_of(view->typed);
    double converge = typed->program.converge;
    if (!view->is_julia)
        detail = fmin(detail, first_parting(view, detail));
    double finest = converge ? detail * fmin(CONVERGING_GAIN * converge, 1) : detail;
    if (view->is_julia || typed->program.start.variables)
        finest = fmin(finest, pow(fmin(detail, 1), formula_max_degree(&view->formula)));
    return finest / typed->leverage;
}

enum precision precision_needed(const struct view *view, uint32_t samples, uint64_t iterations)
{
    double reach = reach_of(view);
    double detail = fmin(nearest(view->span_x) / (view->width * samples),
                         nearest(view->span_y) / (view->height * samples)) /
                    stretch_of(view);
    if (view->projection == PROJECTION_EXPONENTIAL)
        detail *= M_LN2 / 4; /* its last row is at least a quarter of the span from the centre */
    /* A Julia set needs more. A step near 0 raises the distance between samples to the power of its
     * degree, and a rounded c has a different set. */
    if (view->is_julia && !view->typed)
        detail *= fmin(pow(fmin(detail, 1), formula_max_degree(&view->formula) - 1),
                       1 / critical_sensitivity(view, iterations));
    if (view->typed)
        detail = typed_detail(view, detail);
    detail /= ULPS_A_SAMPLE * fmax(1, reach / 4);
    if (detail >= FLT_EPSILON && reach < F32_REACH && !view->typed)
        return PRECISION_F32;
    return detail >= DBL_EPSILON || (view_is_far_out(view) && !view->typed) ? PRECISION_F64
                                                                            : PRECISION_PERTURB;
}

struct variant precision_variant(const struct view *view, enum precision precision)
{
    return (struct variant){
        view->typed ? FORMULA_TYPED : formula_kind_of(&view->formula),
        precision == PRECISION_PERTURB || precision == PRECISION_PERTURB32 ? METHOD_PERTURBATION
                                                                           : METHOD_DIRECT,
        precision == PRECISION_F32 || precision == PRECISION_PERTURB32 ? NUMBER_F32 : NUMBER_F64,
    };
}
