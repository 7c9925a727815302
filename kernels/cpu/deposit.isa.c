#include "kernels/colour/deposit.h"

#include "kernels/cpu/batch.h"

void PER_ISA(cpu_deposit)(const struct escape_args *args, const struct escape *escapes,
                          const uint32_t *elements, size_t count)
{
    const struct scene *scene = &args->scene;
    if (!is_coloured(scene)) {
        for (size_t i = 0; i < count; i++)
            deposit(scene, &args->region, args->pixels, elements[i], &escapes[i]);
        return;
    }
    const struct colouring colouring = scene->colouring;
    double counts[MOST_DEPOSITS], x[MOST_DEPOSITS], y[MOST_DEPOSITS], places[MOST_DEPOSITS];
    for (size_t i = 0; i < count; i++)
        counts[i] = (double)(int64_t)escapes[i].count, x[i] = escapes[i].x, y[i] = escapes[i].y;
    if (is_perturbed_in_f32(&scene->iteration))
        for (size_t i = 0; i < count; i++)
            places[i] = quadratic_fraction32((float)x[i], (float)y[i]);
    else
        for (size_t i = 0; i < count; i++)
            places[i] = quadratic_fraction(x[i], y[i]);
    for (size_t i = 0; i < count && !formula_is_quadratic(&scene->iteration.formula); i++)
        places[i] = formula_fraction(&scene->iteration, escapes[i].count, places[i]);
    for (size_t i = 0; i < count; i++)
        places[i] = palette_place(&colouring, counts[i], places[i]);
    for (size_t i = 0; i < count; i++) {
        if (escapes[i].count)
            deposit_light(scene, args->pixels, elements[i],
                          light_of(colouring.tables, places[i], shade_of(scene, &escapes[i])));
        else
            deposit(scene, &args->region, args->pixels, elements[i], &escapes[i]);
    }
}
