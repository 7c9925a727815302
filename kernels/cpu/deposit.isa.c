#include "kernels/colour/deposit.h"

#include "kernels/cpu/batch.h"

KERNEL_FN struct escape escape_at(const struct escapes *list, size_t i)
{
    return (struct escape){ list->count[i], list->x[i],  list->y[i],
                            list->dx[i],    list->dy[i], list->undecided[i] };
}

static void find_places(const struct scene *scene, const struct escapes *list,
                        double *restrict places)
{
    const struct colouring colouring = scene->colouring;
    size_t size = list->size;
    if (is_perturbed_in_f32(&scene->iteration))
        for (size_t i = 0; i < size; i++)
            places[i] = quadratic_fraction32((float)list->x[i], (float)list->y[i]);
    else
        for (size_t i = 0; i < size; i++)
            places[i] = quadratic_fraction(list->x[i], list->y[i]);
    for (size_t i = 0; i < size && !formula_is_quadratic(&scene->iteration.formula); i++)
        places[i] = formula_fraction(&scene->iteration, list->count[i], places[i]);

    double counts[MOST_DEPOSITS]; /* apart, since before AVX-512 this conversion is scalar */
    for (size_t i = 0; i < size; i++)
        counts[i] = (double)(int64_t)list->count[i];
    for (size_t i = 0; i < size; i++)
        places[i] = palette_place(&colouring, counts[i], places[i]);
}

void PER_ISA(cpu_deposit)(const struct escape_args *args, const struct escapes *list)
{
    const struct scene *scene = &args->scene;
    void *restrict pixels = args->pixels;
    double places[MOST_DEPOSITS];
    if (is_coloured(scene))
        find_places(scene, list, places);
    for (size_t i = 0; i < list->size; i++) {
        struct escape escape = escape_at(list, i);
        struct sample_id id = list->id[i];
        if (args->marks.bytes)
            args->marks.bytes[id.mark] = mark_of(&args->marks, scene->iteration.limit, escape.count,
                                                 awaits_decision(scene, &escape));
        if (id.element == NO_ELEMENT)
            continue;
        if (escape.count && is_coloured(scene))
            deposit_light(scene, pixels, id.element,
                          light_of(scene->colouring.tables, places[i], shade_of(scene, &escape)));
        else
            deposit(scene, &args->region, pixels, id.element, &escape);
    }
}
