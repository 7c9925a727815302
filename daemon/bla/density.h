/* Which views are dense: those whose samples take many steps only because steps are linear in c. */
#pragma once

#include "base/blob.h"
#include "kernels/fractal/iteration.h"

/* Judges a table of z² + c that was built to so many bits, for samples with a c of this exponent
 * and this limit. They follow its orbit for `length` points. */
bool bla_wants_mixed_terms(const struct blob *table, struct variant, int32_t bits,
                           int32_t c_exponent, uint32_t length, uint64_t limit);

/* Roughly where the table's orbit would have ended with this wider reach. */
uint32_t bla_length_at_reach(const struct blob *table, struct variant, int32_t bits, int32_t reach);
