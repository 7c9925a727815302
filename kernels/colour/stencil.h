/* What colourings and shadings read from a raw sample, and the curves. */
#pragma once

#include "kernels/colour/look.h"
#include "kernels/colour/raw.h"

/* A raw sample among its neighbours, of which look_margin says how many there are. */
struct stencil {
    const struct raw_sample *raw;
    int32_t stride; /* to the one below, or 0 if it has none */
};

/* Of the step that comes so many after the last one. */
KERNEL_FN float degree_after(const struct look *look, const struct raw_sample *raw, uint32_t steps)
{
    return look->degrees[look->phases > 1 ? (raw->count - 1 + steps) % look->phases : 0];
}

/* In samples. */
KERNEL_FN float raw_distance(const struct raw_sample *raw)
{
    return sqrtf(raw->de_x * raw->de_x + raw->de_y * raw->de_y);
}

/* How much higher a neighbour's smooth value is. The interior stands one above the limit, or
 * above this sample if that went on past it. */
KERNEL_FN float rise_to(const struct look *look, struct stencil stencil, int32_t right,
                        int32_t down)
{
    if (stencil.stride == 0)
        return 0;
    const struct raw_sample *other = stencil.raw + right + (ptrdiff_t)down * stencil.stride;
    uint64_t count = stencil.raw->count, interior = (count > look->limit ? count : look->limit) + 1;
    int64_t steps = (int64_t)((other->count ? other->count : interior) - count);
    return (float)steps +
           ((other->count ? other->fraction : -look->shift.high) - stencil.raw->fraction);
}

KERNEL_FN struct float_pair curve_of(enum curve curve, struct float_pair value)
{
    value = value.high > 0 ? value : pair_of(0);
    switch (curve) {
    case CURVE_ROOT:
        return pair_sqrt(value);
    case CURVE_LOG:
        return pair_log1p(value);
    case CURVE_CUBE_ROOT:
        return pair_cbrt(value);
    case CURVE_FOURTH_ROOT:
        return pair_sqrt(pair_sqrt(value));
    case CURVE_LOG_LOG:
        return pair_log1p(pair_log1p(value));
    case CURVE_ATAN: /* π/2 − atan(1/v), which keeps the digits of a large value */
        return pair_mul(pair_sum(0.25f, -turns_of(value.high, 1)), pair_of_double(2 * M_PI));
    default:
        return value;
    }
}

/* With the look's shift. */
KERNEL_FN struct float_pair smooth_value(const struct look *look, const struct raw_sample *raw)
{
    return pair_add(pair_add(pair_of_count(raw->count), pair_of(raw->fraction)), look->shift);
}

/* What a colouring makes of a sample. */
struct measure {
    struct float_pair value;
    bool skips_curve;
    float added_rounds; /* of the palette */
};
