/* The series of the steps of a typed formula's orbits. */
#pragma once

#include "typed/skips.hh"

/* Gives a point the series of its step, if that has one. Its hub must be chosen. `calm` and
 * `next_calm` are the exponents of the offsets that cannot end there and on the next point. */
void fit_series(const typed_draft &, uint32_t index, int32_t calm, int32_t next_calm);
