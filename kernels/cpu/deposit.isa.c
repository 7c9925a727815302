#include "kernels/deposit.h"

#include "kernels/cpu/batch.h"

KERNEL_FN struct escape escape_at(const struct escapes *list, size_t i)
{
    return (struct escape){ list->count[i], list->x[i],  list->y[i],
                            list->dx[i],    list->dy[i], list->undecided[i] };
}

/* Each takes its sample by value: `omp simd` would give a local of the loop an array. */
KERNEL_FN struct raw_sample raw_at(const struct camera *camera, struct escape escape, float offset,
                                   float scale, bool is_shaded)
{
    return raw_sample_of(camera, &escape, offset, scale, is_shaded);
}

KERNEL_FN struct tint tint_at(const struct look *look, struct raw_sample raw, bool is_shaded)
{
    return tint_of(look, (struct stencil){ &raw }, is_shaded);
}

/* sample_light, in stages. Those that read no table are vector code, and take every sample to have
 * escaped. As one loop they would be slower, since each step waits for the last. */
KERNEL_FN void deposit_lights(const struct escape_args *args, const struct escapes *list,
                              bool is_shaded)
{
    const struct iteration *iteration = &args->scene.iteration;
    const struct camera camera = args->scene.camera; /* copies can be read without a branch */
    const struct look look = *args->look;
    size_t size = list->size;
    float fractions[MOST_DEPOSITS], de_x[MOST_DEPOSITS], de_y[MOST_DEPOSITS];
    float scale = (float)iteration->smoothing.scale;
    for (size_t i = 0; i < size; i++)
        fractions[i] = (float)smoothing_offset(iteration, list->count[i]);
#pragma omp simd /* or GCC leaves loops with so many selections scalar */
    for (size_t i = 0; i < size; i++) {
        struct raw_sample raw = raw_at(&camera, escape_at(list, i), fractions[i], scale, is_shaded);
        fractions[i] = raw.fraction, de_x[i] = raw.de_x, de_y[i] = raw.de_y;
    }

    float places[MOST_DEPOSITS], gains[MOST_DEPOSITS], glosses[MOST_DEPOSITS];
#pragma omp simd
    for (size_t i = 0; i < size; i++) {
        struct raw_sample raw = { list->count[i], fractions[i], .de_x = de_x[i], .de_y = de_y[i] };
        struct tint tint = tint_at(&look, raw, is_shaded);
        places[i] = tint.place, gains[i] = tint.shade.gain, glosses[i] = tint.shade.gloss;
    }

    const struct colour_tables *tables = args->tables;
    enum product product = args->scene.product;
    void *pixels = args->pixels;
    uint64_t interior = light_sum_of(interior_light(&look));
    for (size_t i = 0; i < size; i++) {
        struct tint tint = { places[i], { gains[i], glosses[i] } };
        uint64_t light = interior;
        if (list->count[i])
            light = light_sum_of(light_of(&look, tables, (struct stencil){ 0 }, tint, is_shaded));
        if (list->id[i].element != NO_ELEMENT)
            deposit_light(product, tables, pixels, list->id[i].element, light);
    }
}

void PER_ISA(cpu_deposit)(const struct escape_args *args, const struct escapes *list)
{
    const struct scene *scene = &args->scene;
    bool has_light = deposits_light(scene);
    if (has_light && args->look->shading)
        deposit_lights(args, list, true);
    else if (has_light)
        deposit_lights(args, list, false);
    for (size_t i = 0; i < list->size && (args->marks.bytes || !has_light); i++) {
        struct escape escape = escape_at(list, i);
        struct sample_id id = list->id[i];
        if (args->marks.bytes)
            args->marks.bytes[id.mark] = mark_of(&args->marks, scene->iteration.limit, escape.count,
                                                 awaits_decision(scene, &escape));
        if (!has_light && id.element != NO_ELEMENT)
            deposit_numbers(scene, &args->region, args->pixels, id.element, &escape,
                            scene->iteration.wants_derivative);
    }
}
