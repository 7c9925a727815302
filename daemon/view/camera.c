/* From a view to the machine numbers that kernels work in. */
#include <float.h>

#include "view/view.h"

/* Exact at right angles. */
static void turn_of(double degrees, double *cosine, double *sine)
{
    int quarters;
    sincos(remquo(degrees, 90, &quarters) * (M_PI / 180), sine, cosine);
    for (int i = 0; i < (quarters & 3); i++) {
        double turned = -*sine;
        *sine = *cosine;
        *cosine = turned;
    }
}

static double scaled(mpfr_srcptr value, long exponent)
{
    MPFR_DECL_INIT(copy, DBL_MANT_DIG);
    mpfr_mul_2si(copy, value, -exponent, MPFR_RNDN);
    return mpfr_get_d(copy, MPFR_RNDN);
}

static double scaled_offset(mpfr_srcptr to, mpfr_srcptr from, long exponent)
{
    MPFR_DECL_INIT(offset, DBL_MANT_DIG);
    mpfr_sub(offset, to, from, MPFR_RNDN);
    return scaled(offset, exponent);
}

struct camera view_camera(const struct view *view, uint32_t columns, uint32_t rows, bool relative)
{
    MPFR_DECL_INIT(across, DBL_MANT_DIG);
    MPFR_DECL_INIT(upward, DBL_MANT_DIG);
    mpfr_div_ui(across, view->span_x, columns, MPFR_RNDN);
    mpfr_div_ui(upward, view->span_y, rows, MPFR_RNDN);
    long exponent = relative ? MAX(mpfr_get_exp(across), mpfr_get_exp(upward)) : 0;

    double cosine, sine, right = scaled(across, exponent), pitch = scaled(upward, exponent);
    double up = view->flip ? -pitch : pitch;
    turn_of(view->rotate_degrees, &cosine, &sine);
    const struct point *centre = &view->centre, *anchor = &view->anchor;
    return (struct camera){
        .origin_x =
            relative ? scaled_offset(centre->re, anchor->re, exponent) : scaled(centre->re, 0),
        .origin_y =
            relative ? scaled_offset(centre->im, anchor->im, exponent) : scaled(centre->im, 0),
        .right_x = right * cosine,
        .right_y = right * sine,
        .up_x = up * -sine,
        .up_y = up * cosine,
        .pitch = pitch,
        .exponent = (int32_t)exponent,
        .columns = columns,
        .rows = rows,
    };
}
