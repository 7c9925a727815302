/* From a sample to its place in the plane. Nothing else knows the projection. */
#pragma once

#include "kernels/compat.h"

/* The sample that is u to the right of the middle and v above it lies at
 * (origin + u·right + v·up) · 2^exponent. For perturbation that is its offset from the anchor, and
 * the longer of `right` and `up` is about 1. Otherwise the exponent is 0.
 *
 * In the exponential map, as in Kalles Fraktaler, the pixel (i, j) of W × H has
 * u + iv = rows · 2^(−j/H) · e^(2πi·i/W): columns go once round, and rows one octave inwards. */
struct camera {
    double origin_x, origin_y;
    double right_x, right_y, up_x, up_y;
    double pitch; /* the length of `up`, before any stretch */
    int32_t exponent;
    uint32_t columns, rows;
    bool is_stretched, is_exponential;
    uint16_t samples; /* along each side of a pixel */
};

/* e^w = (e^(w/16))^16, by Taylor's series. |w/16| < 1/4, so the first term left out is under 2^−58.
 */
KERNEL_FN void exponential_offset(const struct camera *camera, int32_t column, int32_t row,
                                  double *u, double *v)
{
    double middle = 0.5 * (camera->samples - 1), turns = (column - middle) / camera->columns;
    double w_re = (middle - row) / camera->rows * (M_LN2 / 16);
    double w_im = (turns > 0.5 ? turns - 1 : turns) * (2 * M_PI / 16);
    double re = 1, im = 0;
    UNROLLED
    for (int term = 12; term > 0; term--) {
        double product_re = fma(re, w_re, -im * w_im);
        im = fma(re, w_im, im * w_re) * (1.0 / term);
        re = fma(product_re, 1.0 / term, 1.0);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        double square_re = fma(re, re, -im * im);
        im *= 2 * re;
        re = square_re;
    }
    *u = re * camera->rows;
    *v = im * camera->rows;
}

/* Turns a gradient over u and −v into one over the columns and rows of an exponential map. */
KERNEL_FN void exponential_gradient(const struct camera *camera, int32_t column, int32_t row,
                                    double *right, double *down)
{
    double u, v;
    exponential_offset(camera, column, row, &u, &v);
    double around = -(v * *right + u * *down), inwards = v * *down - u * *right;
    *right = around * (2 * M_PI) / camera->columns;
    *down = inwards * M_LN2 / camera->rows;
}

KERNEL_FN void flat_offset(const struct camera *camera, int32_t column, int32_t row, double *u,
                           double *v)
{
    *u = 0.5 * (2 * column + 1 - (int32_t)camera->columns);
    *v = 0.5 * ((int32_t)camera->rows - 1 - 2 * row);
}

/* Locates `count` samples of a row, `step` columns apart. Each loop is vector code on a CPU. */
KERNEL_FN void camera_locate_row(const struct camera *camera, int32_t column, int32_t row,
                                 int32_t step, int32_t count, double *x, double *y)
{
    for (int32_t i = 0; i < count; i++)
        flat_offset(camera, column + i * step, row, &x[i], &y[i]);
    for (int32_t i = 0; camera->is_exponential && i < count; i++)
        exponential_offset(camera, column + i * step, row, &x[i], &y[i]);
    for (int32_t i = 0; i < count; i++) {
        double u = x[i], v = y[i];
        x[i] = fma(u, camera->right_x, fma(v, camera->up_x, camera->origin_x));
        y[i] = fma(u, camera->right_y, fma(v, camera->up_y, camera->origin_y));
    }
}

KERNEL_FN void camera_locate(const struct camera *camera, int32_t column, int32_t row, double *x,
                             double *y)
{
    camera_locate_row(camera, column, row, 0, 1, x, y);
}
