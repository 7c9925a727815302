/* By the gradient of the smooth value, as Kalles Fraktaler measures it. */
#pragma once

#include "kernels/colour/colourings/list.h"
#include "kernels/colour/stencil.h"

/* 1 / distance, or from 3.4 to 3.7 times |∇v| by the traditional stencil and 2√2 times by others.
 */
KERNEL_FN float gradient_a_sample(const struct look *look, struct stencil stencil)
{
    if (look->differences == DIFFERENCES_ANALYTIC)
        return 1 / clampf(raw_distance(stencil.raw), RAW_NEAREST, RAW_FARTHEST);
    float west = rise_to(look, stencil, -1, 0), east = rise_to(look, stencil, 1, 0);
    float north = rise_to(look, stencil, 0, -1), south = rise_to(look, stencil, 0, 1);
    float nw = rise_to(look, stencil, -1, -1), se = rise_to(look, stencil, 1, 1);
    float sw = rise_to(look, stencil, -1, 1), ne = rise_to(look, stencil, 1, -1);
    float across = east - west, down = south - north, falling = se - nw, rising = ne - sw;
    switch (look->differences) {
    case DIFFERENCES_FORWARD:
        return sqrtf(2 * (west * west + east * east + north * north + south * south) +
                     (nw * nw + se * se + sw * sw + ne * ne));
    case DIFFERENCES_CENTRAL:
        return sqrtf(across * across + down * down + (falling * falling + rising * rising) / 2);
    case DIFFERENCES_DIAGONAL:
        return 2 * sqrtf(nw * nw + (west - north) * (west - north));
    case DIFFERENCES_LAPLACIAN: /* ∇²v = ln 2 · |∇v|², as 2^−v is harmonic */
        return sqrtf(fabsf(4 * (west + east + north + south) + (nw + se + sw + ne)) *
                     (float)(8 * M_LOG2E / 6));
    default:
        return (float)M_SQRT2 * (fabsf(west) + fabsf(north)) + fabsf(nw) + fabsf(sw);
    }
}

/* `gradient,smooth` takes the smooth value where the gradient is past the palette's first step. */
KERNEL_FN struct measure gradient_measure(const struct look *look, struct stencil stencil)
{
    float gradient = gradient_a_sample(look, stencil) * look->columns / GRADIENT_WIDTH;
    float value = clampf(curve_of(look->curve, pair_of(gradient)).high, 0, PALETTE_SIZE);
    bool is_smooth =
        look->coloring == COLORING_GRADIENT_SMOOTH && value * look->scale.high * PALETTE_SIZE > 1;
    struct measure measure = { is_smooth ? smooth_value(look, stencil.raw) : pair_of(value), true };
    return measure;
}
