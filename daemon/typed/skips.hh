/* The skips of a typed formula's orbits. */
#pragma once

#include "kernels/typed/orbit.hh"

/* What the builder writes, in the layout of typed_tables. */
struct typed_draft {
    typed_tables tables;
    typed_point *points;
    uint32_t length;

    matrix<wide> *map(uint32_t index, bool of_skip) const
    {
        return const_cast<matrix<wide> *>(tables.map(index, of_skip));
    }
};

/* Gives a point the skip of its own step, if that has one. The next point must be complete. */
void skip_one_step(const typed_draft &, uint32_t index);

/* Lengthens the skip of a point whose index is a multiple of 2ᵏ to 2ᵏ steps, where it can. A sample
 * then takes ever longer skips until one is not valid, and starts again from short ones. The later
 * points must have theirs. */
void skip_further(const typed_draft &, uint32_t index);
