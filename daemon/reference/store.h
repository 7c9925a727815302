/* The points of an orbit as kernels read them. They are only ever appended, so the tables of a
 * shorter orbit stay in use while it is extended. */
#pragma once

#include "base/blob.h"
#include "kernels/perturb/reference.h"
#include "reference/archive.h"

struct orbit_store {
    uint32_t count, extended_count, fold_columns;
    uint64_t most_steps;         /* that fit in half of what its account may hold */
    struct blob *points, *folds; /* see base/chunked.h; no folds without fold_columns */
    struct blob *extended_points;

    /* Private. */
    uint32_t phase, phases;                  /* that of the last point */
    uint32_t inner_folds[FORMULA_MAX_STEPS]; /* of each step */
};

/* Points as an iterator gives them. */
struct orbit_values {
    struct orbit_value *points, *folds;
    size_t count;
    bool ends_on_brink;
    struct floatexp brink; /* |Z|² − bailout² at the last point */
};

bool orbit_value_is_on_brink(const struct orbit_value *, double bailout_squared);

/* `first` has only Z₀. The store needs orbit_store_free even if this fails. */
bool orbit_store_init(struct orbit_store *, const struct formula_program *, uint32_t phase,
                      const struct orbit_values *first, struct error *);
void orbit_store_free(struct orbit_store *);

/* After a failure the store is as it was, so the call can be tried again. */
bool orbit_store_append(struct orbit_store *, const struct orbit_values *, struct error *);

/* The points from the index `first` on, which is not 0. */
void orbit_store_archive(struct orbit_store *, struct archive *, uint32_t first);

/* The points up to index `length`, valid until the next append. */
struct reference_orbit orbit_store_points(const struct orbit_store *, uint32_t length);

/* Sets those points' ORBIT_EXTENDED and ORBIT_FOLDS, and their ORBIT_POINTS unless it is set. */
bool orbit_store_share(const struct orbit_store *, const struct orbit_shape *,
                       struct blob *tables[ORBIT_TABLES], struct error *);

uint64_t orbit_store_bytes(const struct orbit_store *);

/* About how many steps fit in so many bytes, with their BLA table. */
uint64_t orbit_store_steps_in(const struct orbit_store *, uint64_t bytes);

/* Fails, since an orbit is longer than the points that fit alone, or beside the view's others. */
bool orbit_refuse(uint64_t points, bool is_beside_others, struct error *);
