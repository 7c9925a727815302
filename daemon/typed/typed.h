/* The host's share of a typed formula: all that needs full precision. */
#pragma once

#include <stdio.h>

#include <mpfr.h>

#include "formula/typed.h"
#include "kernels/fractal/launch.h"

struct task;

/* A place, and the arithmetic for it. */
struct typed_place {
    const struct typed_formula *formula;
    mpfr_srcptr re, im;
    mpfr_srcptr julia_re, julia_im; /* or NULL */
    long bits;
    double bailout_squared;
    uint64_t limit;
};

/* ---- Reference orbits ---- */

struct typed_orbits {
    struct blob *tables[ORBIT_TABLES]; /* from TYPED_POINTS on */
    uint64_t longest;                  /* in steps */
    bool is_whole;                     /* a higher limit would give the same */
};

/* The task must have entered the host. The tables need releasing only if it succeeds. */
KERNEL_API bool typed_orbits_build(struct typed_orbits *, const struct typed_place *, struct task *,
                                   struct error *);

/* Whether the first sample of the grid that is undecided at `late` still is after so many steps, in
 * f64. Of the iteration it reads c and the bailout. */
KERNEL_API bool typed_julia_is_neutral(const struct typed_formula *, const struct iteration *,
                                       const struct camera *grid, uint64_t late, uint64_t steps);

/* ---- Lost samples ---- */

/* How far the samples in scene.lost have been done again. It starts zeroed. */
struct typed_redo {
    uint32_t done;
    bool is_in_orbit;
};

/* `hubs` is the host's copy of TYPED_HUBS. */
KERNEL_API size_t typed_redo_bytes(const void *hubs);

/* Iterates the next lost sample in full precision until `deadline`, with `memory` for its numbers.
 * If it ends, this stores its product in `element` and is true. */
KERNEL_API bool typed_redo_next(struct typed_redo *, void *memory, const struct typed_formula *,
                                const void *hubs, const struct escape_args *, double deadline,
                                void *element);

/* ---- One point ---- */

struct typed_answer {
    uint64_t count, period; /* or 0 */
    uint64_t steps;         /* that were taken */
    double smooth;
    double distance_log2; /* in the plane */
};

/* Lists the first `points` iterates in `orbit`. The task must have entered the host. */
KERNEL_API bool typed_follow(struct typed_answer *, const struct typed_place *, double (*orbit)[2],
                             uint64_t points, struct task *, struct error *);
