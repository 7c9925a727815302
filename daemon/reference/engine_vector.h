/* What the vector engines' own arithmetic needs. They define LANES and TARGET first, and end with
 * engine_vector_template.h. */
#pragma once

#include <string.h>

#include "reference/engine.h"

#define DIGIT_BITS 52
#define DIGIT_MASK ((INT64_C(1) << DIGIT_BITS) - 1)

#define VECTOR_FN static inline __attribute__((always_inline)) TARGET

typedef int64_t digit;
typedef int64_t lanes __attribute__((vector_size(8 * LANES)));
typedef uint64_t unsigned_lanes __attribute__((vector_size(8 * LANES)));
typedef int64_t unaligned_lanes __attribute__((vector_size(8 * LANES), aligned(8)));

/* The digits from this one on. */
#define LANES_AT(digits) (*(const unaligned_lanes *)(digits))

/* The columns of each number's square are wanted, to as many digits as it has. They may be short by
 * less than 2 units a digit. The block before a number can be read. */
struct squaring {
    int count, blocks; /* `count` is a constant: 1 or 3 */
    bool unrolled;     /* so is `blocks`, and it is small */
    lanes *const *numbers, *const *columns;
    lanes *const *scratch; /* SCRATCH_NUMBERS for each, `stride` blocks apart */
    int stride;
};
