/* Which circuits of an orbit of z² + c are worth a series. jumper.c says how they are jumped.
 *
 * A circuit runs from Z₀ to a point that is nearer to 0 than any before. Its series in w = Z₁ − C
 * converges quickly while the offset is small beside every point on the way, so within
 *
 *     radius = min |Zₙ| / |dZₙ/dw|.
 *
 * At d octaves within that, each term gains d bits. A series of K terms costs as much as some K²/4
 * circuits, so it is built once that many could have been jumped with it. The waste is then never
 * much more than the work (as in the ski rental problem). Sizes and radii are all exponents. */
#pragma once

#include "reference/series.h"

/* Nearer to the radius, samples would need more terms than they have. */
#define CIRCUIT_LEAST_DEPTH 7
#define CIRCUIT_DEPTHS 24
#define CIRCUIT_MOST 16384

struct candidate {
    uint64_t period;
    uint32_t end; /* the index of its last point */
    int32_t radius;
    double work; /* in steps, with the jumps that there were at the time */

    uint64_t busy_until;           /* the end of the last jump that it could have made */
    uint16_t uses[CIRCUIT_DEPTHS]; /* the jumps that each depth of series could have made */

    int32_t reach;        /* its series is in w / 2^reach */
    struct series series; /* of no terms until it is built; last, for circuits_archive */
};

struct circuits {
    struct candidate *candidates; /* by period, and so with falling radii */
    uint32_t count;
    long bits;   /* a jump may err as 2^-bits in w would */
    double work; /* so far; the owner adds to it */

    /* Private. */
    struct blob *memory;
    struct floatexp nearest, gain; /* Z, and dZ/dw */
    int32_t radius;
};

/* Starts at Z₁. It needs circuits_free even if this fails. */
bool circuits_init(struct circuits *, long bits, struct error *);
void circuits_free(struct circuits *);
void circuits_archive(struct circuits *, struct archive *);

/* Follows the orbit: to the point Z, which is not Z₀, and on from there. A step has no `jumped`,
 * and a jump has the derivative `by_w`. */
bool circuits_arrive(struct circuits *, struct floatexp z, uint32_t index, uint64_t count,
                     struct error *);
void circuits_leave(struct circuits *, struct floatexp z, const struct candidate *jumped,
                    struct floatexp by_w);

/* How many candidates, from the first, could jump from a w of this size. */
uint32_t circuits_within(const struct circuits *, int64_t size);

/* A series that has earned its cost. */
struct order {
    struct candidate *candidate; /* or NULL for none */
    int32_t reach;
};

/* Counts the jumps that could start at this count, and are much longer than `period`. */
struct order circuits_earn(struct circuits *, int64_t size, uint64_t count, uint64_t period);

/* For a series of this reach, with one to spare that shows the others to be enough. */
int circuits_terms(const struct circuits *, const struct candidate *, int64_t reach);

/* For a candidate whose series turns out to have a smaller radius, and so for all after it. */
void circuits_narrow(struct circuits *, struct candidate *, int32_t radius);

/* In steps. */
static inline double jump_work(int terms)
{
    return 1.5 * terms;
}

/* |Z²| is below 2^this. */
static inline int64_t size_of_square(struct floatexp z)
{
    double norm = floatexp_norm(z);
    return 2 * (int64_t)z.exponent + 1 + (norm >= 2) + (norm >= 4);
}

/* Says from an orbit's points, with no long arithmetic, whether jumps would pay from there on. */
bool circuits_forecast(bool *pays, const struct reference_orbit *, long bits, struct error *);
