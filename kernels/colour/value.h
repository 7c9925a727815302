/* The numbers that a sample is coloured by. */
#pragma once

#include "kernels/colour/raw.h"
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

/* With g the gradient of |z|²/2 over the samples, the distance estimate is |z|²·ln|z| / |g| along
 * g. */
KERNEL_FN struct raw_sample raw_sample_of(const struct scene *scene, const struct escape *escape)
{
    struct raw_sample raw = { escape->count };
    if (!escape->count)
        return raw;
    double norm = escape->x * escape->x + escape->y * escape->y, size = sqrt(norm);
    double x = escape->x / size, y = escape->y / size, log_size = portable_log2(norm) / 2;
    raw.fraction = (float)smooth_fraction(escape->x, escape->y);
    raw.log_log = portable_log2f((float)log_size);
    raw.x = (float)x;
    raw.y = (float)y;
    if (!scene->iteration.wants_derivative)
        return raw;

    const struct camera *camera = &scene->camera;
    double out_x = x * escape->dx + y * escape->dy, out_y = y * escape->dx - x * escape->dy;
    double right = out_x * camera->right_x + out_y * camera->right_y;
    double down = -(out_x * camera->up_x + out_y * camera->up_y);
    double steepness = sqrt(right * right + down * down);
    if (steepness > 0 && steepness < INFINITY) {
        float distance = (float)(size * log_size * M_LN2 / steepness);
        distance = clampf(distance, RAW_NEAREST, RAW_FARTHEST);
        raw.de_x = distance * (float)(right / steepness);
        raw.de_y = distance * (float)(down / steepness);
    }
    return raw;
}
