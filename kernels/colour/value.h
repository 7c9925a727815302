/* The numbers that a sample is coloured by. */
#pragma once

#include "kernels/colour/raw.h"
#include "kernels/fractal/scene.h"
#include "kernels/number/portable.h"

/* What the smooth value adds to the count, for an orbit of z² + c that escaped at x + iy. */
KERNEL_FN double quadratic_fraction(double x, double y)
{
    return 2 - portable_log2(portable_log2(x * x + y * y));
}

/* That of any formula, from the one that z² + c would have. */
KERNEL_FN double formula_fraction(const struct iteration *iteration, uint64_t count,
                                  double quadratic)
{
    if (formula_is_quadratic(&iteration->formula))
        return quadratic;
    return iteration->smoothing.offsets[formula_phase_at(&iteration->formula, count)] +
           iteration->smoothing.scale * (quadratic - 2);
}

KERNEL_FN double smooth_fraction(const struct iteration *iteration, const struct escape *escape)
{
    return formula_fraction(iteration, escape->count, quadratic_fraction(escape->x, escape->y));
}

/* The gradient of |z| over the samples, where |z| is `size`. In the plane it is z·conj(dz)/|z|. */
KERNEL_FN void sample_gradient(const struct camera *camera, const struct escape *escape,
                               double size, double *right, double *up)
{
    double x = escape->x / size, y = escape->y / size;
    double out_x = x * escape->dx + y * escape->dy, out_y = y * escape->dx - x * escape->dy;
    *right = out_x * camera->right_x + out_y * camera->right_y;
    *up = out_x * camera->up_x + out_y * camera->up_y;
}

/* Whether the sample is undecided, and a higher limit may yet decide it. With `finds_chaos`, one is
 * chaotic if its orbit has parted from its neighbours': the derivative says that they would be
 * 1 apart or more, or it has overflowed. */
KERNEL_FN bool awaits_decision(const struct scene *scene, const struct escape *escape)
{
    if (!escape->undecided || !scene->iteration.finds_chaos)
        return escape->undecided;
    double right, up, size = sqrt(escape->x * escape->x + escape->y * escape->y);
    sample_gradient(&scene->camera, escape, size, &right, &up);
    return size < 0x1p-400 || fabs(right) + fabs(up) < 1; /* at 0 it has no direction */
}

/* |z|·ln|z| / |dz|, in pixels. The true distance to the set is within a factor of two. */
KERNEL_FN double distance_estimate(const struct scene *scene, const struct escape *escape)
{
    double norm = escape->x * escape->x + escape->y * escape->y;
    double derivative_norm = escape->dx * escape->dx + escape->dy * escape->dy;
    double pitch = scene->camera.pitch;
    if (scene->camera.is_stretched) {
        double right, up;
        sample_gradient(&scene->camera, escape, sqrt(norm), &right, &up);
        derivative_norm = right * right + up * up, pitch = 1;
    }
    double distance = sqrt(norm / derivative_norm) * portable_log2(norm) * (M_LN2 / 2);
    return distance > 0 ? distance / (pitch * scene->samples) : 0; /* not NaN */
}

/* For a sample that escaped. With g the gradient of |z|²/2 over the samples, the distance estimate
 * is |z|²·ln|z| / |g| along g. */
KERNEL_FN struct raw_sample raw_sample_of(const struct scene *scene, const struct escape *escape)
{
    struct raw_sample raw = { escape->count };
    double norm = escape->x * escape->x + escape->y * escape->y, size = sqrt(norm);
    double x = escape->x / size, y = escape->y / size, log_size = portable_log2(norm) / 2;
    raw.fraction = (float)smooth_fraction(&scene->iteration, escape);
    raw.log_log = portable_log2f((float)log_size);
    raw.x = (float)x;
    raw.y = (float)y;
    if (!scene->iteration.wants_derivative)
        return raw;

    double right, up;
    sample_gradient(&scene->camera, escape, size, &right, &up);
    double steepness = sqrt(right * right + up * up);
    if (steepness > 0 && steepness < INFINITY) {
        float distance = (float)(size * log_size * M_LN2 / steepness);
        distance = clampf(distance, RAW_NEAREST, RAW_FARTHEST);
        raw.de_x = distance * (float)(right / steepness);
        raw.de_y = distance * (float)(-up / steepness);
    }
    return raw;
}
