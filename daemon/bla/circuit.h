/* A circuit is the start of an orbit of z² + c, up to a near return to 0. Here it is one step with
 * mixed terms (kernels/perturb/mixed_series.hh), by which samples cross the orbit's jumps. */
#pragma once

#include <stdalign.h>

#include "kernels/perturb/reference.h"

struct circuit {
    /* As in its bla_step. */
    alignas(16) struct bla_node node; /* its length is the index of its last point */
    int32_t bits;
    uint64_t iterations;
    char rest[792]; /* private */
};

/* The jumps of an orbit. Circuits are numbered from 1. */
struct jumps {
    const uint32_t *taken; /* for each point, the circuit that leads to the next, or 0 for a step */
    const struct circuit *circuits;
    uint32_t circuit_count;
};

/* Extends a circuit, which may be all zero, up to the point `end`. */
KERNEL_API void circuit_extend(struct circuit *, uint32_t end, const struct reference_orbit *,
                               const struct jumps *, double bailout_squared);

/* Replaces its dZ/dw at 0. That is a product of shorter circuits', each taken many times over, so
 * their rounding errors would multiply from each circuit to the next. */
KERNEL_API void circuit_correct(struct circuit *, struct floatexp by_w);

/* The derivatives of its end by w and by C, where it starts from w. Normal. */
KERNEL_API void circuit_slopes(const struct circuit *, struct floatexp w, struct floatexp *by_w,
                               struct floatexp *by_c);

/* The derivatives of log(by_w) in turn, where it is jumped from this point of the orbit. */
KERNEL_API void circuit_bends(const struct circuit *, const struct reference_orbit *,
                              uint32_t index, struct floatexp *by_w, struct floatexp *by_c);
