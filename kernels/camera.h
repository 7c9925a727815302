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
    bool is_stretched, is_exponential, jitters;
    uint8_t samples; /* along each side of a pixel */
};

/* e^w = (e^(w/16))^16, by Taylor's series. |w/16| < 1/4, so the first term left out is under 2^−58.
 */
KERNEL_FN void exponential_offset(const struct camera *camera, double column, double row, double *u,
                                  double *v)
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

/* Where a sample lies in its cell, to the right of the middle and below it: a hash of its place in
 * the whole image. Pictures carry only `jitter=on`, so the hash must never change. Its mixer is
 * Wellons's lowbias32 (2018). */
KERNEL_FN void jitter_of(int32_t column, int32_t row, double *right, double *down)
{
    uint32_t hash = (uint32_t)column + 0x9e3779b9u * (uint32_t)(row + 1);
    hash = (hash ^ hash >> 16) * 0x7feb352du;
    hash = (hash ^ hash >> 15) * 0x846ca68bu;
    hash ^= hash >> 16;
    *right = ((int32_t)(hash & 0xffff) - 32767.5) * 0x1p-16;
    *down = ((int32_t)(hash >> 16) - 32767.5) * 0x1p-16;
}

/* `jitters` is the camera's. Where it is the constant false, each loop is vector code on a CPU. */
KERNEL_FN void locate_samples(const struct camera *camera, bool jitters, int32_t column,
                              int32_t row, int32_t step, int32_t count, double *x, double *y)
{
    for (int32_t i = 0; i < count; i++)
        flat_offset(camera, column + i * step, row, &x[i], &y[i]);
    int32_t moved = (jitters | camera->is_exponential) ? count : 0;
    for (int32_t i = 0; i < moved; i++) {
        double right = 0, down = 0;
        if (jitters)
            jitter_of(column + i * step, row, &right, &down);
        if (jitters && !camera->is_exponential)
            x[i] += right, y[i] -= down;
        else
            exponential_offset(camera, column + i * step + right, row + down, &x[i], &y[i]);
    }
    for (int32_t i = 0; i < count; i++) {
        double u = x[i], v = y[i];
        x[i] = fma(u, camera->right_x, fma(v, camera->up_x, camera->origin_x));
        y[i] = fma(u, camera->right_y, fma(v, camera->up_y, camera->origin_y));
    }
}

/* Locates `count` samples of a row, `step` columns apart. */
KERNEL_FN void camera_locate_row(const struct camera *camera, int32_t column, int32_t row,
                                 int32_t step, int32_t count, double *x, double *y)
{
    if (camera->jitters)
        locate_samples(camera, true, column, row, step, count, x, y);
    else
        locate_samples(camera, false, column, row, step, count, x, y);
}

KERNEL_FN void camera_locate(const struct camera *camera, int32_t column, int32_t row, double *x,
                             double *y)
{
    locate_samples(camera, camera->jitters, column, row, 0, 1, x, y);
}
