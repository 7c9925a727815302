/* What colourings and shadings read from a raw sample, and the curves. */
#pragma once

#include "kernels/colour/look.h"

/* At 0, the colour function is compiled only for the looks that look_is_inlined admits. */
#ifndef EVERY_LOOK
#define EVERY_LOOK 1
#endif

/* A raw sample among its neighbours, of which look_margin says how many there are. */
struct stencil {
    const struct raw_sample *raw;
    int32_t stride;                 /* to the one below, or 0 if it has none */
    const struct expression *value; /* the look's, or NULL: a constant where look_is_plain */
};

KERNEL_FN bool has_converged(const struct look *look, const struct raw_sample *raw)
{
    return look->is_typed && signbit(raw->turns);
}

/* The argument of the last z, from 0 to 1. */
KERNEL_FN float last_turns(const struct look *look, const struct raw_sample *raw)
{
    return look->is_typed ? fabsf(raw->turns) : turns_of(raw->x, raw->y);
}

/* Of the step that comes so many after the last one. */
KERNEL_FN float degree_after(const struct look *look, const struct raw_sample *raw, uint32_t steps)
{
    return look->degrees[look->phases > 1 ? (raw->count - 1 + steps) % look->phases : 0];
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
    if (!EVERY_LOOK || curve <= CURVE_LINEAR)
        return curve == CURVE_ROOT ? pair_sqrt(value) : value;
    switch (curve) {
    case CURVE_LOG:
        return pair_log1p(value);
    case CURVE_CUBE_ROOT:
        return pair_cbrt(value);
    case CURVE_FOURTH_ROOT:
        return pair_sqrt(pair_sqrt(value));
    case CURVE_LOG_LOG:
        return pair_log1p(pair_log1p(value));
    default: /* atan v = π/2 − atan(1/v), which keeps the digits of a large value */
        return pair_mul(pair_sum(0.25f, -turns_of(value.high, 1)), pair_of_double(2 * M_PI));
    }
}

/* With the look's shift. */
KERNEL_FN struct float_pair smooth_value(const struct look *look, const struct raw_sample *raw)
{
    struct float_pair fraction = pair_of(look->in_bands ? 0 : raw->fraction);
    return pair_add(pair_add(pair_of_count(raw->count), look->shift), fraction);
}

/* What a colouring makes of a sample. */
struct measure {
    struct float_pair value;
    bool skips_curve;
    float added_rounds; /* of the palette */
    float dimming;      /* the share of its light that it loses */
};
