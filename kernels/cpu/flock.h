/* The samples that one thread has under way: a run of whole pixels. It outlives a time slice. */
#pragma once

#include <stdalign.h>

#include "kernels/colour/deposit.h"
#include "kernels/fractal/launch.h"

#define FLOCK_SIZE 512 /* samples: their state stays in the first-level cache */

struct flock {
    uint32_t live; /* samples that have not ended; they are the first ones */
    uint64_t done; /* steps so far, as the method counts them */
    uint32_t element[FLOCK_SIZE];
    alignas(64) double x[FLOCK_SIZE], y[FLOCK_SIZE];         /* where each lies in the grid */
    alignas(64) char state[8 * FLOCK_SIZE * sizeof(double)]; /* the method's own */
};

/* A way of iterating. `advance` works for well under a millisecond, and deposits the samples that
 * end. */
struct method {
    void (*start)(const struct escape_args *, struct flock *);
    void (*advance)(const struct escape_args *, struct flock *);
};

extern const struct method PER_ISA(cpu_direct_f32), PER_ISA(cpu_direct_f64), PER_ISA(cpu_perturb);
