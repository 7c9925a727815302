/* Deposits many escaped samples at once, so that their logarithms and roots are vector code. */
#pragma once

#include "kernels/colour/deposit.h"
#include "kernels/fractal/launch.h"

#define HARVEST_SIZE 64

struct harvest {
    double count[HARVEST_SIZE], x[HARVEST_SIZE], y[HARVEST_SIZE];
    double dx[HARVEST_SIZE], dy[HARVEST_SIZE]; /* only if the formula wants them */
};

static inline void deposit_harvest(const struct escape_args *args, const struct harvest *harvest,
                                   const uint32_t *elements, size_t count)
{
    const struct scene scene = args->scene;
    double places[HARVEST_SIZE];
    if (is_coloured(&scene))
        for (size_t i = 0; i < count; i++)
            places[i] = palette_place(&scene.colouring, harvest->count[i],
                                      smooth_fraction(harvest->x[i], harvest->y[i]));
    for (size_t i = 0; i < count; i++) {
        struct escape escape = { (int64_t)harvest->count[i], harvest->x[i], harvest->y[i] };
        if (scene.iteration.wants_derivative)
            escape.dx = harvest->dx[i], escape.dy = harvest->dy[i];
        if (is_coloured(&scene))
            deposit_light(&scene, args->pixels, elements[i],
                          light_of(scene.colouring.tables, places[i], shade_of(&scene, &escape)));
        else
            deposit(&scene, args->pixels, elements[i], &escape);
    }
}
