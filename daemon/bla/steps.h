/* The arithmetic of a BLA table, for each variant of perturbation. */
#pragma once

#include "bla/circuit.h"
#include "kernels/fractal/iteration.h"

/* A table under construction. Steps are merged in f64 whatever the variant's number type. */
struct bla_work {
    const struct iteration *iteration;
    uint32_t phase;             /* of the orbit's first point */
    int32_t bits;               /* as in struct bla_source */
    struct jumps jumps;         /* all zero if the orbit has none */
    struct reference reference; /* its first orbit, with `steps` as the table */
    const struct bla_node *nodes;
    void *steps;
};

struct bla_arithmetic {
    size_t f64_step_bytes, step_bytes, point_bytes;

    /* Computes the steps from `first` up to `end`, all of one level, from the level below. */
    void (*merge)(const struct bla_work *, uint32_t first, uint32_t end);

    /* From f64 to the variant's number type. */
    void (*round_steps)(void *to, const void *from, size_t first, size_t end);
    void (*round_points)(void *to, const struct orbit_point *from, size_t first, size_t end);
};

KERNEL_API const struct bla_arithmetic *bla_arithmetic_of(struct variant);

/* Once a tree with mixed terms is merged, makes the step at `index` the circuit of circuit.hh that
 * ends at the point `end`. */
KERNEL_API void bla_merge_circuit(const struct bla_work *, uint32_t index, uint32_t end,
                                  uint32_t longer);
