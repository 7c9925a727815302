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

void stretch_apply(struct stretch stretch, double *x, double *y)
{
    double cosine, sine, factor = exp2(stretch.octaves);
    turn_of(stretch.degrees, &cosine, &sine);
    double along = (*x * cosine + *y * sine) * factor, across = (*y * cosine - *x * sine) / factor;
    *x = along * cosine - across * sine;
    *y = along * sine + across * cosine;
}

struct stretch view_stretch_in_plane(const struct view *view)
{
    return (struct stretch){ view->stretch.octaves, remainder(view->stretch.degrees, 360) +
                                                        remainder(view->rotate_degrees, 360) };
}

void view_turn_to(struct view *view, double degrees)
{
    view->stretch.degrees -= degrees - view->rotate_degrees;
    view->rotate_degrees = degrees;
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
    bool is_exponential = view->projection == PROJECTION_EXPONENTIAL;
    if (is_exponential) { /* the top row goes through the corners of the plane view */
        mpfr_hypot(upward, view->span_x, view->span_y, MPFR_RNDN);
        mpfr_div_ui(upward, upward, 2UL * rows, MPFR_RNDN);
        mpfr_set(across, upward, MPFR_RNDN);
    }
    long exponent = relative ? MAX(mpfr_get_exp(across), mpfr_get_exp(upward)) +
                                   lround(fabs(view->stretch.octaves))
                             : 0;

    double cosine, sine, right = scaled(across, exponent), pitch = scaled(upward, exponent);
    double up = view->flip ? -pitch : pitch;
    turn_of(view->rotate_degrees, &cosine, &sine);
    const struct point *centre = &view->centre, *anchor = &view->anchor;
    struct camera camera = {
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
        .is_stretched = view->stretch.octaves != 0,
        .is_exponential = is_exponential,
        .samples = MAX(columns / view->width, 1),
    };
    if (camera.is_stretched) {
        stretch_apply(view_stretch_in_plane(view), &camera.right_x, &camera.right_y);
        stretch_apply(view_stretch_in_plane(view), &camera.up_x, &camera.up_y);
    }
    return camera;
}
