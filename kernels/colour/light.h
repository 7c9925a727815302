/* The colour function: from a raw sample to its linear light, each level from 0 to 1.
 *
 * The `colour` and `resample` kernels compile all of it. The iteration's launch compiles it without
 * EVERY_LOOK, and so sees no other colouring than the count. Both give the same bits. */
#pragma once

#include "kernels/colour/colourings/count.h"
#include "kernels/colour/shading.h"
#if EVERY_LOOK
#include "kernels/colour/colourings/measure.h"
#include "kernels/colour/levels.h"
#else
#define measure_of count_measure
#endif

/* The function's first half, which reads no table. */
struct tint {
    float place; /* in the palette, from 0 up to PALETTE_SIZE */
    struct shade shade;
    struct float_pair rounds; /* of the palette, without the look's phase */
};

/* For a sample that escaped. `is_shaded` is whether the look has distance_shade, which a caller
 * may know as a constant. */
KERNEL_FN struct tint tint_of(const struct look *look, struct stencil stencil, bool is_shaded)
{
    const struct raw_sample *raw = stencil.raw;
    struct measure measure = measure_of(look, stencil);
    struct float_pair value =
        measure.skips_curve ? measure.value : curve_of(look->curve, measure.value);
    struct float_pair rounds = pair_add(pair_mul(value, look->scale), look->offset);
    if (measure.added_rounds != 0)
        rounds = pair_add(rounds, pair_of(measure.added_rounds));
    struct tint tint = { 0, { 1, 0 }, rounds };
    if (EVERY_LOOK && look->phase != 0)
        rounds = pair_add(rounds, pair_of(look->phase * last_turns(look, raw)));
    tint.place = pair_fraction(rounds) * PALETTE_SIZE;
    if (is_shaded)
        tint.shade = distance_shade(look, raw);
    if (EVERY_LOOK)
        tint.shade.gain *= 1 - measure.dimming;
    return tint;
}

KERNEL_FN struct rgb light_of(const struct look *look, const struct colour_tables *tables,
                              struct stencil stencil, struct tint tint, bool is_shaded)
{
    bool mixes = EVERY_LOOK && look_mixes_levels(look);
    const float(*palette)[4] = mixes ? tables->srgb_palette : tables->palette;
    int entry = (int)tint.place;
    float part = tint.place - (float)entry;
    const float *from = palette[entry], *to = palette[entry + 1];
    struct rgb light;
    VECTORISED
    for (int i = 0; i < 4; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): &tables->value is never NULL */
        light.levels[i] = fmaf(to[i] - from[i], part, from[i]);
#if EVERY_LOOK
    if (mixes)
        light = mixed_light(look, stencil, light, tint.rounds);
#else
    (void)stencil;
#endif
    return is_shaded ? shaded(light, tint.shade) : light;
}

KERNEL_FN struct rgb interior_light(const struct look *look)
{
    struct rgb light = { { look->interior[0], look->interior[1], look->interior[2] } };
    return light;
}

KERNEL_FN struct rgb sample_light(const struct look *look, const struct colour_tables *tables,
                                  struct stencil stencil, bool has_derivative)
{
    if (!stencil.raw->count)
        return interior_light(look);
    bool is_shaded = has_derivative && look->shading & SHADING_BOTH;
    struct tint tint = tint_of(look, stencil, is_shaded);
    return light_of(look, tables, stencil, tint, is_shaded || (EVERY_LOOK && tint.shade.gain != 1));
}
