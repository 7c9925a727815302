#include "view/parabolic.h"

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

struct parabolic_offsets parabolic_offsets(const struct view *view)
{
    if (!view || view->is_julia || !formula_is_quadratic(&view->formula))
        return (struct parabolic_offsets){ INFINITY, INFINITY, INFINITY };
    return (struct parabolic_offsets){ anchor_minus(view, 0.25), anchor_minus(view, -0.75),
                                       mpfr_get_d(view->anchor.im, MPFR_RNDN) };
}

/* Outside the set there is only |y| < 2x^1.5 at the cusp, and -2y² < x < y² at the neck. */
bool parabolic_point_holds(const struct parabolic_offsets *anchor, const struct camera *camera,
                           int column, int row)
{
    if (fabs(anchor->y) > 2 * NEARBY ||
        fmin(fabs(anchor->cusp_x), fabs(anchor->neck_x)) > 2 * NEARBY)
        return false;
    double across, up;
    camera_locate(camera, column, row, &across, &up);
    across = ldexp(across, camera->exponent);
    double y = anchor->y + ldexp(up, camera->exponent);

    double x = anchor->cusp_x + across;
    if (hypot(x, y) < NEARBY)
        return y * y > 8 * x * x * x || hypot(x, y) < CUSP_HOLDS_WITHIN;
    x = anchor->neck_x + across;
    return hypot(x, y) < NEARBY && (fabs(x) > 4 * y * y || hypot(x, y) < NECK_HOLDS_WITHIN);
}
