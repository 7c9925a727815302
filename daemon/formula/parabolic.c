#include "formula/parabolic.h"

#include <float.h>

#define NEARBY 0x1p-10

/* From a distance d, escape takes at least π/√d steps at the cusp, and π/d at the neck. */
#define CUSP_HOLDS_WITHIN 1e-18
#define NECK_HOLDS_WITHIN 1e-9

static double anchor_minus(const struct view *view, double re)
{
    MPFR_DECL_INIT(offset, DBL_MANT_DIG);
    mpfr_sub_d(offset, view->anchor.re, re, MPFR_RNDN);
    return mpfr_get_d(offset, MPFR_RNDN);
}

/* Outside the set there is only |y| < 2x^1.5 at the cusp, and -2y² < x < y² at the neck. */
bool parabolic_point_holds(const struct view *view, const struct camera *camera, int column,
                           int row)
{
    double across, up;
    camera_locate(camera, column, row, &across, &up);
    across = ldexp(across, camera->exponent);
    double y = mpfr_get_d(view->anchor.im, MPFR_RNDN) + ldexp(up, camera->exponent);

    double x = anchor_minus(view, 0.25) + across;
    if (hypot(x, y) < NEARBY)
        return y * y > 8 * x * x * x || hypot(x, y) < CUSP_HOLDS_WITHIN;
    x = anchor_minus(view, -0.75) + across;
    return hypot(x, y) < NEARBY && (fabs(x) > 4 * y * y || hypot(x, y) < NECK_HOLDS_WITHIN);
}
