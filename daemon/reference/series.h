/* A power series in t, for |t| ≤ 1, with complex terms in fixed point. One term is a plain number.
 *
 * Rounding a term to 2^-bits errs no more than rounding a point of an orbit would, so a series
 * needs no more bits than the orbit does. Its later terms are small, and so are short and cheap. */
#pragma once

#include "kernels/perturb/reference.h"
#include "reference/archive.h"

#define SERIES_MOST_TERMS 48

struct fixed {
    mpz_t x, y;
};

struct series {
    int terms;
    long bits;
    struct fixed *of; /* from t⁰ up */

    /* Private. */
    struct fixed *sums;  /* twice as many, to work in */
    struct blob *memory; /* holds both, and not their digits */
    struct blob *digits; /* counts those */
};

/* It starts as 0, and needs series_free even if this fails. */
bool series_init(struct series *, int terms, long bits, struct error *);
void series_free(struct series *); /* accepts one that is all zero */
uint64_t series_bytes(const struct series *);

/* Reading replaces the series, which may be all zero. */
void series_archive(struct series *, struct archive *);

/* The first term. */
void series_set(struct series *, const struct point *);
void series_get(const struct series *, struct point *);

/* z ← z² + c */
void series_step(struct series *z, const struct fixed *c);

/* z ← circuit(z² / 2^reach), by the first `terms` terms of `circuit`. */
void series_jump(struct series *z, const struct series *circuit, int32_t reach, int terms);

/* How many terms a jump from |t| ≤ 2^t_log2 needs, if it may err as 2^error_log2 in t would. It is
 * 0 if the series is too short to tell. */
int series_terms_needed(const struct series *circuit, int64_t t_log2, int64_t error_log2);

struct orbit_value series_term(const struct series *, int k);

/* |term 0|² − bailout², exactly but for the last rounding. */
struct floatexp series_gap(const struct series *, double bailout_squared);
