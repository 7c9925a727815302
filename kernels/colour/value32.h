/* value.h in f32, for samples that were perturbed in f32. A card that is slow at f64 would spend
 * longer on two logarithms in it than on the orbit. */
#pragma once

#include "kernels/colour/value.h"
#include "kernels/number/portable_float.h"

KERNEL_FN bool is_perturbed_in_f32(const struct iteration *iteration)
{
    return iteration->variant.method == METHOD_PERTURBATION &&
           iteration->variant.number == NUMBER_F32;
}

/* z = (x + iy) / scale, where the larger part is about 1: at a high degree |z|² would overflow. */
struct scaled_escape {
    float x, y, scale;
    float log_size; /* log₂ |z| */
};

KERNEL_FN struct scaled_escape scaled_escape_of(float x, float y)
{
    int32_t exponent = nearest_exponent(fabsf(x) > fabsf(y) ? fabsf(x) : fabsf(y));
    float scale = power_of_twof(-exponent);
    x *= scale, y *= scale;
    struct scaled_escape z = { x, y, scale, (float)exponent + portable_log2f(x * x + y * y) / 2 };
    return z;
}

KERNEL_FN float quadratic_fraction32(float x, float y)
{
    return 1 - portable_log2f(scaled_escape_of(x, y).log_size);
}

KERNEL_FN double smooth_fraction32(const struct iteration *iteration, const struct escape *escape)
{
    return formula_fraction(iteration, escape->count,
                            quadratic_fraction32((float)escape->x, (float)escape->y));
}

KERNEL_FN struct raw_sample raw_sample_of32(const struct scene *scene, const struct escape *escape)
{
    struct scaled_escape z = scaled_escape_of((float)escape->x, (float)escape->y);
    float size = sqrtf(z.x * z.x + z.y * z.y), log_log = portable_log2f(z.log_size);
    float fraction = (float)formula_fraction(&scene->iteration, escape->count, 1 - log_log);
    struct raw_sample raw = { escape->count, fraction, log_log, z.x / size, z.y / size };
    if (!scene->iteration.wants_derivative)
        return raw;

    const struct camera *camera = &scene->camera;
    float dx = (float)escape->dx * z.scale, dy = (float)escape->dy * z.scale;
    float out_x = raw.x * dx + raw.y * dy, out_y = raw.y * dx - raw.x * dy;
    float right = out_x * (float)camera->right_x + out_y * (float)camera->right_y;
    float up = out_x * (float)camera->up_x + out_y * (float)camera->up_y;
    float larger = fabsf(right) > fabsf(up) ? fabsf(right) : fabsf(up);
    if (larger > 0 && fabsf(right) + fabsf(up) < INFINITY) {
        right /= larger, up /= larger; /* so that their squares are in range */
        float length = sqrtf(right * right + up * up);
        float distance =
            clampf(size * z.log_size * (float)M_LN2 / length / larger, RAW_NEAREST, RAW_FARTHEST);
        raw.de_x = distance * (right / length);
        raw.de_y = distance * (-up / length);
    }
    return raw;
}
