/* The reference orbits and their tables, as kernels see them. */
#pragma once

#include "kernels/formula/program.h"
#include "kernels/number/floatexp.h"

/* A point below 2^this is also kept as a floatexp, since plain f32 could not hold it. */
#define TINY_EXPONENT (-100)

/* Where |Z|² is within this share of bailout², the orbit has an extended point too. */
#define ORBIT_BRINK 0x1p-16

/* Z at one index of the orbit. */
struct __attribute__((aligned(16))) orbit_point {
    double x, y;
};

/* What a point's two doubles cannot say: Z itself where it is tiny, and |Z|² - bailout² where Z is
 * on the brink of escape. */
struct extended_point {
    struct floatexp value;
    uint32_t index;
};

/* Where a BLA step lies in its table; bla.hh has the rest of it.
 *
 * The steps form a tree. Each level covers the orbit from left to right and closes with a step of
 * no length at its end. The lowest level comes first. */
struct bla_node {
    int32_t w_radius, c_radius; /* of validity, as exponents: those of w and c must be below them */
    int32_t linear_radius;      /* below this exponent of w, the step needs no series */
    uint32_t length;            /* in iterations */
    uint32_t longer;            /* the step of the level above that starts here too, or 0 */
    uint32_t shorter;           /* that of the level below; on the lowest level, the index of Z */
    uint32_t first;             /* of its level */
};

/* x·2^x_exponent + i·y·2^y_exponent. Each part is the engine's number rounded to 53 bits, to
 * nearest with ties to even, so that engines agree. The doubles need not be normalised, but the
 * exponent of a part must be 0 unless that part is below 2⁻⁶⁴. */
struct orbit_value {
    double x, y;
    int32_t x_exponent, y_exponent;
};

/* A formula with an abs has ORBIT_FOLDS, since beside a fold the smaller part of a value decides on
 * which side a sample lies. It has a row of orbit_values for each point: Z, and then the value that
 * enters each later instruction with an abs. */
enum { ORBIT_POINTS, ORBIT_EXTENDED, ORBIT_BLA, ORBIT_FOLDS, ORBIT_TABLES };

/* z² + c has no folds. If its orbit jumps, that table has an orbit_jump for each point instead. */
#define ORBIT_JUMPS ORBIT_FOLDS

/* No jump starts from an earlier point than this, so a plain run that rebases cannot meet one. */
#define ORBIT_FIRST_JUMP 1024

struct __attribute__((aligned(8))) orbit_jump {
    uint32_t circuit; /* the BLA step of the circuit that is jumped from here, or 0 if none is */
    union {
        uint32_t steps_to_jump; /* if none is */
        uint32_t bla_step;      /* otherwise: the shortest that starts here, or 0 */
    };
};

struct orbit_shape {
    uint32_t length; /* the index of the last point */
    uint32_t calm;   /* the points before this one are all within half the bailout */
    uint32_t extended_points, fold_columns;
    uint32_t gate; /* the shortest BLA step from Z₀ that is worth leaving plain numbers for */
    uint32_t
        circuits; /* the BLA step of the shortest for circuit.hh, which links the others; or 0 */
};

/* A critical orbit starts at 0, and a hybrid has one that begins with each of its steps. A Julia
 * set's samples follow the anchor's orbit until they rebase. */
enum { ORBIT_JULIA_ANCHOR, ORBIT_CRITICAL, ORBIT_KINDS = ORBIT_CRITICAL + FORMULA_MAX_STEPS };

#define REFERENCE_TABLES (ORBIT_KINDS * ORBIT_TABLES)

struct reference {
    const void *tables[REFERENCE_TABLES]; /* orbit by orbit */
    struct orbit_shape shapes[ORBIT_KINDS];
    uint64_t iterations;  /* of the longest orbit; with jumps, these are more than its points */
    bool has_mixed_terms; /* its BLA steps are those of mixed_series.hh */
    bool is_whole;        /* a higher limit would give the same tables */
    bool axis_is_inside;  /* samples level with the anchor are real, and between -2 and 0 */
};

/* NULL if that point has none. */
KERNEL_FN const struct floatexp *find_extended_point(const struct extended_point *points,
                                                     uint32_t count, uint32_t index)
{
    for (uint32_t low = 0, high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (points[middle].index == index)
            return &points[middle].value;
        if (points[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* An orbit in f64, for the host. */
struct reference_orbit {
    const struct orbit_point *points;
    const struct extended_point *extended_points;
    struct orbit_shape shape;
};

KERNEL_FN const struct floatexp *orbit_extended_point(const struct reference_orbit *orbit,
                                                      uint32_t index)
{
    return find_extended_point(orbit->extended_points, orbit->shape.extended_points, index);
}

KERNEL_FN struct floatexp orbit_point_at(const struct reference_orbit *orbit, uint32_t index)
{
    struct floatexp point =
        floatexp_normal(floatexp_of(orbit->points[index].x, orbit->points[index].y, 0));
    const struct floatexp *tiny =
        point.exponent < TINY_EXPONENT ? orbit_extended_point(orbit, index) : NULL;
    return tiny ? *tiny : point;
}
