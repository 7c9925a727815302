/* The numbers that a sample is coloured by. */
#pragma once

#include "kernels/fractal/scene.h"
#include "kernels/number/portable.h"

/* What the smooth value adds to the count, for an orbit that escaped at x + iy. */
KERNEL_FN double smooth_fraction(double x, double y)
{
    return 2 - portable_log2(portable_log2(x * x + y * y));
}

/* |z|·ln|z| / |dz|, in pixels. The true distance to the set is within a factor of two. */
KERNEL_FN double distance_estimate(const struct scene *scene, const struct escape *escape)
{
    double norm = escape->x * escape->x + escape->y * escape->y;
    double derivative_norm = escape->dx * escape->dx + escape->dy * escape->dy;
    double distance = sqrt(norm / derivative_norm) * portable_log2(norm) * (M_LN2 / 2);
    return distance > 0 ? distance / (scene->camera.pitch * scene->samples) : 0; /* not NaN */
}
