/* Traces a reference orbit, for as long as samples can have any use for it. */
#pragma once

#include "reference/stepper.h"
#include "scheduler/task.h"

/* All that an orbit depends on. */
struct orbit_spec {
    /* These decide its points. */
    struct blob *origin; /* a stepper that has not advanced */
    int32_t bits;        /* of precision, while the orbit's derivative is 1 or less */
    bool varies_start;   /* samples differ from it in Z₀, not in C */
    double bailout_squared;

    /* These decide only where it ends. */
    int32_t reach; /* where 0 is within 2^reach of being a sample, rebasing loses no precision */
    uint64_t limit;
};

struct orbit {
    struct blob *tables[ORBIT_TABLES];
    struct orbit_shape shape;
    struct blob *stepper; /* at the last point, or NULL */
    bool is_whole;        /* a higher limit would not make it longer */
};

/* Fills in all but the leaps. `earlier`, if not NULL, has the same points and a stepper: it saves
 * time and changes nothing. `progress` goes from 0 to 1. An orbit that was cancelled keeps what it
 * had reached, and every one needs orbit_free. The task must have entered the host. */
bool orbit_trace(struct orbit *, const struct orbit_spec *, const struct orbit *earlier,
                 struct task *, _Atomic double *progress, struct error *);

struct reference_orbit orbit_tables(const struct orbit *);
uint64_t orbit_bytes(const struct orbit *);
struct orbit orbit_retain(const struct orbit *);
void orbit_free(struct orbit *);
