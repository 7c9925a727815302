/* From a value to its place in the palette. */
#pragma once

#include "kernels/colour/colouring.h"

/* From 0 up to PALETTE_SIZE, for a sample that escaped. */
KERNEL_FN double palette_place(const struct colouring *colouring, double count, double fraction)
{
    double value = count + fraction * !colouring->bands;
    double rounds = (value > 0 ? value : 0) * colouring->per_cycle;
    double root = sqrt(rounds); /* outside the condition, for the sake of vector code */
    rounds = (colouring->curve == CURVE_ROOT ? root : rounds) + colouring->offset;
    double place = (rounds - floor(rounds)) * PALETTE_SIZE;
    return place < PALETTE_SIZE ? place : 0; /* not NaN, since it indexes a table */
}
