/* Iterates one point at high precision, on whichever engine suits each batch of steps. The points
 * depend only on what iterator_init was given: not on engines, threads or how the calls are cut. */
#pragma once

#include "reference/archive.h"
#include "reference/engine.h"

/* The coordinates of Z₀ and C must be below 2^this. */
#define ITERATOR_MAX_EXPONENT 30

/* All the engines, and then NULL. The first can take any step. */
extern const struct orbit_engine *const orbit_engines[];

struct iterator_start {
    const struct formula_program *formula;
    uint32_t phase;
    const struct point *z; /* or NULL for 0 */
    const struct point *c;

    /* The orbit is as exact as if Z₀ were rounded to bits − spare_bits bits after the point, and C
     * to `bits`. */
    long bits, spare_bits;
};

/* It holds pointers to itself, so it stays where it is. */
struct iterator {
    uint64_t steps;
    double stop_norm; /* may be lowered from ENGINE_MAX_NORM before the first step */

    /* If set, each step appends here the z that enters each of its inner folds. */
    struct orbit_value *folds;

    /* Private. */
    struct formula_program formula;
    struct formula_traits traits;
    struct point z, c; /* z is out of date while an engine is open */
    struct engine_orbit orbit;
    uint32_t phase;
    double norm; /* of Z */
    bool is_short, has_small_c;
    double gain; /* G² / 2^gain_exponent; see iterator.c */
    long gain_exponent;

    const struct orbit_engine *engine; /* or NULL */
    struct blob *state;                /* the engine's */
    long chosen_at_bits;
    double step_seconds;
    bool wants_helpers;
    const struct orbit_engine *failed; /* the last that did; after two, only GMP is used */
    int failures;
};

void iterator_init(struct iterator *, const struct iterator_start *);
void iterator_free(struct iterator *);

/* What iterator_init allocates. It is the caller's to count in max-memory. */
size_t iterator_bytes(const struct iterator_start *);

/* Takes from 1 to `count` steps, and writes Z after each. It returns within some milliseconds, and
 * after any point with |Z|² > stop_norm; from there, Z must not be followed past 2³⁰. Even if it
 * fails, `steps` has grown by the number of points written. The task must have entered the host. */
bool iterator_advance(struct iterator *, struct orbit_value *points, size_t count, struct task *,
                      struct error *);

/* Z in full. It closes the engine, so the iterator can then outlive the task and serve another. */
const struct point *iterator_settle(struct iterator *);

/* What has changed since iterator_init. */
void iterator_archive(struct iterator *, struct archive *);
