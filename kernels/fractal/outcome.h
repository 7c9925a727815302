/* From how an orbit ended to its sample's numbers. Only operations that IEEE 754 rounds exactly are
 * used, so every device gives the same bits. */
#pragma once

#include "kernels/fractal/scene.h"
#include "kernels/number/portable.h"
#include "kernels/number/portable_float.h"
#include "kernels/region.h"

KERNEL_FN double smoothing_offset(const struct iteration *iteration, uint64_t count)
{
    return iteration->smoothing.offsets[formula_phase_at(&iteration->formula, count)];
}

/* The gradient of |z|²/2 over the samples, times `scale`. In the plane it is z·conj(dz). */
KERNEL_FN void sample_gradient(const struct camera *camera, const struct escape *escape,
                               double scale, double *right, double *up)
{
    double x = escape->x * scale, y = escape->y * scale;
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
    sample_gradient(&scene->camera, escape, 1 / size, &right, &up);
    return size < 0x1p-400 || fabs(right) + fabs(up) < 1; /* at 0 it has no direction */
}

/* ---- The raw sample ----
 *
 * It is worked out in f32, since a card that is slow at f64 would spend longer on two logarithms in
 * that than on the orbit. The functions have no branches, so that loops over them are vector code.
 */

/* (x + iy)·2^exponent, where the larger part is from 1 to 2. */
struct scaled_vector {
    float x, y;
    int32_t exponent;
};

KERNEL_FN struct scaled_vector scaled_vector_of(double x, double y)
{
    int32_t exponent = (magnitude_key(x, y) >> 20) - 1023;
    double scale = power_of_two(-exponent);
    struct scaled_vector scaled = { (float)(x * scale), (float)(y * scale), exponent };
    return scaled;
}

/* For a sample that escaped, and its smoothing_offset. With g the gradient of |z|²/2 over the
 * samples, the distance estimate is |z|²·ln|z| / |g| along g. */
KERNEL_FN struct raw_sample raw_sample_of(const struct camera *camera, const struct escape *escape,
                                          float offset, float scale, bool has_derivative)
{
    struct scaled_vector z = scaled_vector_of(escape->x, escape->y);
    float norm = fmaf(z.x, z.x, z.y * z.y), size = sqrtf(norm);
    float log_size = fmaf(portable_log2f(norm), 0.5f, (float)z.exponent);
    float log_log = portable_log2f(log_size);
    struct raw_sample raw = { escape->count, fmaf(-scale, log_log, offset - scale) };
    raw.log_log = log_log, raw.x = z.x / size, raw.y = z.y / size;
    if (!has_derivative)
        return raw;

    double right, up;
    sample_gradient(camera, escape, power_of_two(-z.exponent), &right, &up);
    struct scaled_vector g = scaled_vector_of(right, up);
    bool is_level = g.exponent < -1000, has_overflowed = !(fabs(right) + fabs(up) < 0x1p512);
    g.x = is_level ? 1 : g.x;
    float per_length = 1 / sqrtf(g.x * g.x + g.y * g.y);
    float octaves = power_of_twof(clamp_exponent(z.exponent - g.exponent, -100, 100));
    float distance = norm * log_size * (float)M_LN2 * per_length * octaves;
    distance = clampf(distance, RAW_NEAREST, RAW_FARTHEST) * per_length;
    raw.de_x = has_overflowed ? 0 : distance * g.x;
    raw.de_y = has_overflowed ? 0 : distance * -g.y;
    return raw;
}

KERNEL_FN struct raw_sample raw_of(const struct scene *scene, const struct escape *escape,
                                   bool has_derivative)
{
    const struct iteration *iteration = &scene->iteration;
    if (!escape->count)
        return raw_without_count(escape->undecided);
    return raw_sample_of(&scene->camera, escape, (float)smoothing_offset(iteration, escape->count),
                         (float)iteration->smoothing.scale, has_derivative);
}

/* Gives the distance estimate of element `at` in the samples of an exponential map there. It is
 * g / |g|² for a gradient g, and it is g that changes linearly. */
KERNEL_FN void localise_distance(const struct camera *camera, const struct region *region,
                                 uint32_t at, struct raw_sample *raw)
{
    uint32_t x = region->by_columns ? at / region->height : at % region->width;
    uint32_t y = region->by_columns ? region->height - 1 - at % region->height : at / region->width;
    double right = raw->de_x, down = raw->de_y, norm = right * right + down * down;
    if (norm == 0)
        return;
    exponential_gradient(camera, (int32_t)(region->left + x), (int32_t)(region->top + y), &right,
                         &down);
    double length = sqrt(right * right + down * down);
    float distance = clampf((float)(norm / length), RAW_NEAREST, RAW_FARTHEST);
    raw->de_x = distance * (float)(right / length);
    raw->de_y = distance * (float)(down / length);
}

/* ---- Fields in f64, for a sample that escaped ---- */

/* An orbit that was perturbed in f32 has no more digits than its raw sample. */
KERNEL_FN double smooth_field(const struct scene *scene, const struct escape *escape)
{
    const struct iteration *iteration = &scene->iteration;
    double count = (double)(int64_t)escape->count;
    if (iteration->variant.method == METHOD_PERTURBATION && iteration->variant.number == NUMBER_F32)
        return count + raw_of(scene, escape, false).fraction;
    double log_log = portable_log2(portable_log2(escape->x * escape->x + escape->y * escape->y));
    return count +
           (smoothing_offset(iteration, escape->count) - iteration->smoothing.scale * log_log);
}

/* |z|·ln|z| / |dz|, in pixels. The true distance to the set is within a factor of two. */
KERNEL_FN double distance_field(const struct scene *scene, const struct escape *escape)
{
    double norm = escape->x * escape->x + escape->y * escape->y;
    double derivative_norm = escape->dx * escape->dx + escape->dy * escape->dy;
    double pitch = scene->camera.pitch;
    if (scene->camera.is_stretched) {
        double right, up;
        sample_gradient(&scene->camera, escape, 1 / sqrt(norm), &right, &up);
        derivative_norm = right * right + up * up, pitch = 1;
    }
    double distance = sqrt(norm / derivative_norm) * portable_log2(norm) * (M_LN2 / 2);
    return distance > 0 ? distance / (pitch * scene->samples) : 0; /* not NaN */
}
