/* Computes a reference orbit, for as long as samples can have any use for it. */
#pragma once

#include "kernels/fractal/iteration.h"
#include "kernels/perturb/reference.h"
#include "reference/context.h"
#include "reference/iterator.h"

/* No shorter orbit jumps, since it takes only some 30 ms. */
#define ORBIT_FIRST_FORECAST (1 << 20)

/* All that an orbit depends on. */
struct orbit_spec {
    struct iterator_start start; /* with the bailout, decides its points */
    struct iteration iteration;  /* for its bailout, its limit and the variant of its tables */
    int32_t reach;               /* see ending.h */
    int32_t bla_bits;            /* see struct bla_source */
    bool may_jump;               /* if that pays; its steps then have mixed terms */

    /* Or NULL. Such an orbit has no builder, and its tables are those of typed/typed.h. */
    struct blob *typed;

    uint64_t bytes_beside; /* of the view's other orbits; decides only whether this one fits */
};

struct orbit {
    struct blob *tables[ORBIT_TABLES];
    struct orbit_shape shape;
    uint64_t iterations;
    uint64_t least_limit; /* that gives this orbit; unless it is whole, its own */
    bool has_mixed_terms;
    bool is_whole; /* a higher limit would not make it longer */
};

/* The points that have been computed from one start, and the means to append more. Orbits that
 * differ only in their limit, reach or variant share these points. For one task at a time. */
struct orbit_builder *orbit_builder_new(const struct orbit_spec *, struct error *);
void orbit_builder_free(struct orbit_builder *);             /* accepts NULL */
uint64_t orbit_builder_length(const struct orbit_builder *); /* 0 if it can build no more */

/* What the builder has done before saves time and changes nothing. It keeps its points even if this
 * fails; the orbit needs orbit_free only if it succeeds. The task must have entered the host. */
bool orbit_build(struct orbit *, struct orbit_builder *, const struct orbit_spec *,
                 struct orbit_progress *, struct task *, struct error *);

/* Of an orbit, which may be empty, and its builder together. */
uint64_t orbit_bytes(const struct orbit *, enum number_type, const struct orbit_builder *);

struct orbit orbit_retain(const struct orbit *);
void orbit_free(struct orbit *);
