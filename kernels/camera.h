/* From a sample to its place in the plane. Nothing else knows the projection. */
#pragma once

#include "kernels/compat.h"

/* The sample that is u to the right of the middle and v above it lies at
 * (origin + u·right + v·up) · 2^exponent. For perturbation that is its offset from the anchor, and
 * the longer of `right` and `up` is about 1. Otherwise the exponent is 0. */
struct camera {
    double origin_x, origin_y;
    double right_x, right_y, up_x, up_y;
    double pitch; /* the length of `up`, before any stretch */
    int32_t exponent;
    uint32_t columns, rows;
    bool is_stretched;
};

KERNEL_FN void camera_locate(const struct camera *camera, int32_t column, int32_t row, double *x,
                             double *y)
{
    double u = 0.5 * (2 * column + 1 - (int32_t)camera->columns);
    double v = 0.5 * ((int32_t)camera->rows - 1 - 2 * row);
    *x = fma(u, camera->right_x, fma(v, camera->up_x, camera->origin_x));
    *y = fma(u, camera->right_y, fma(v, camera->up_y, camera->origin_y));
}
