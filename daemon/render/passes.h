/* How `iterations=auto:N` goes on past N, so that the limit never hides part of a picture.
 *
 * The first pass iterates every sample up to N. A block of 2 by 2 samples takes part in another, at
 * three times the limit, if some of it is undecided and none of it had escaped by half the limit or
 * was found to be inside. So:
 *
 * - Every 3 by 3 pixels hold a whole block, and are not all black for want of iterations.
 * - Scattered slow samples, which nobody would see, cost nothing more.
 * - Where counts rise smoothly through a limit, blocks across that contour go on too.
 * - Blocks are aligned in the whole image, so crops and parts join.
 *
 * A pass starts its samples afresh. That costs half as much again, and keeps only a byte for each.
 *
 * Folds make regions of chaos, where no limit decides anything. They get one further pass, for the
 * slow leaks at their edges. From then on each pass is preceded by a short one with the derivative,
 * which stops the blocks that are chaotic. */
#pragma once

#include "render/picture.h"

/* The least that passes may raise a first limit to, within `most`. */
uint64_t passes_least_ceiling(uint64_t limit, uint64_t most);

/* No count of this product is higher. */
uint64_t passes_highest_count(const struct picture *, enum product);

/* `most`, or less where the picture can hide nothing that needs so much. */
uint64_t passes_useful_ceiling(const struct picture *, uint64_t most);

/* How many points of a reference orbit they may need. */
uint64_t passes_orbit_limit(uint64_t limit, uint64_t most);

/* The count that a sample reaches in about this many steps, within `most`. It is higher if BLA can
 * skip whole circuits of the scene's reference. */
uint64_t count_after_steps(const struct scene *, uint64_t steps, uint64_t most);

/* How far the scene's reference could go if it jumps as it has so far, within `most`. */
uint64_t count_after_points(const struct scene *, uint64_t most);

/* After a pass has finished, makes the args those of the next. If there is none, it is false and
 * makes them those of the first again. `first` is the scene's own iteration. */
bool passes_next(struct escape_args *, const struct iteration *first);
