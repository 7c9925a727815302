#include "render/precision.h"

#include <float.h>

#include "formula/critical.h"
#include "reference/references.h"

/* Rounding moves an orbit as a shift of c by some units in the last place would. This leaves 32 of
 * them in the hundredth of a pixel within which a stable pixel keeps its count. */
#define ULPS_A_SAMPLE 3200

#define F32_REACH 1e15 /* its square is still a float */

static double nearest(mpfr_srcptr value)
{
    return mpfr_get_d(value, MPFR_RNDN);
}

static double length_of(mpfr_srcptr x, mpfr_srcptr y)
{
    return hypot(nearest(x), nearest(y));
}

enum precision precision_needed(const struct view *view, uint32_t samples, uint64_t iterations)
{
    double reach = length_of(view->centre.re, view->centre.im) +
                   length_of(view->span_x, view->span_y) / 2 +
                   length_of(view->julia.re, view->julia.im);
    double detail = fmin(nearest(view->span_x) / (view->width * samples),
                         nearest(view->span_y) / (view->height * samples));
    /* Squaring near 0 squares the distance between samples, and rounding c draws another set. */
    if (view->is_julia)
        detail *= fmin(detail, 1 / critical_sensitivity(view, iterations));
    detail /= ULPS_A_SAMPLE * fmax(1, reach / 4);
    if (detail >= FLT_EPSILON && reach < F32_REACH)
        return PRECISION_F32;
    return detail >= DBL_EPSILON || view_is_far_out(view) ? PRECISION_F64 : PRECISION_PERTURB;
}

struct variant precision_variant(enum precision precision)
{
    return (struct variant){
        FORMULA_QUADRATIC,
        precision == PRECISION_PERTURB ? METHOD_PERTURBATION : METHOD_DIRECT,
        precision == PRECISION_F32 ? NUMBER_F32 : NUMBER_F64,
    };
}
