/* The reference orbits and their tables, as kernels see them. */
#pragma once

#include "kernels/number/floatexp.h"

/* Below 2^TINY_EXPONENT, plain doubles cannot be trusted for a round of steps: near a minibrot a
 * value is squared by one step, and squared again for its norm. */
#define TINY_EXPONENT (-200)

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

/* Many iterations in one. From the offset z at the point Z, the first is exact, w = (2Z + z)·z, and
 * the others are linear: z ← a·w + b·c.
 *
 * Leaps form a tree. Each level covers the orbit from left to right and closes with a leap of no
 * length at its end. The lowest level comes first. */
struct __attribute__((aligned(16))) bla_step {
    int32_t w_below, c_below; /* it holds while the exponents of w and c are below these */
    uint32_t length;
    uint32_t longer;  /* the leap of the level above that starts here too, or 0 */
    uint32_t shorter; /* that of the level below; on the lowest level, the index of Z */
    uint32_t first;   /* of its level */
    struct floatexp start, a, b;
};

enum { ORBIT_POINTS, ORBIT_EXTENDED, ORBIT_BLA, ORBIT_TABLES };

struct orbit_shape {
    uint32_t length; /* the index of the last point */
    uint32_t calm;   /* the points before this one are all within half the bailout */
    uint32_t extended_points;
    uint32_t gate; /* the shortest leap from index 0 that is worth leaving plain doubles for */
};

/* The critical orbit starts at 0. A Julia set's samples follow the anchor's until they rebase. */
enum { ORBIT_CRITICAL, ORBIT_JULIA_ANCHOR, ORBIT_KINDS };

#define REFERENCE_TABLES (ORBIT_KINDS * ORBIT_TABLES)

struct reference {
    const void *tables[REFERENCE_TABLES]; /* orbit by orbit */
    struct orbit_shape shapes[ORBIT_KINDS];
    bool axis_is_inside; /* samples level with the anchor are real, and between -2 and 0 */
};

struct reference_orbit {
    const struct orbit_point *points;
    const struct extended_point *extended_points;
    const struct bla_step *bla;
    struct orbit_shape shape;
};

KERNEL_FN struct reference_orbit reference_orbit_of(const struct reference *reference, int kind)
{
    const void *const *tables = &reference->tables[kind * ORBIT_TABLES];
    struct reference_orbit track = { (const struct orbit_point *)tables[ORBIT_POINTS],
                                     (const struct extended_point *)tables[ORBIT_EXTENDED],
                                     (const struct bla_step *)tables[ORBIT_BLA],
                                     reference->shapes[kind] };
    return track;
}

/* NULL if that point has none. */
KERNEL_FN const struct floatexp *orbit_extended_point(const struct reference_orbit *track,
                                                      uint32_t index)
{
    for (uint32_t low = 0, high = track->shape.extended_points; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (track->extended_points[middle].index == index)
            return &track->extended_points[middle].value;
        if (track->extended_points[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

KERNEL_FN struct floatexp orbit_point_at(const struct reference_orbit *track, uint32_t index)
{
    struct floatexp point =
        floatexp_normal(floatexp_of(track->points[index].x, track->points[index].y, 0));
    const struct floatexp *tiny =
        point.exponent < TINY_EXPONENT ? orbit_extended_point(track, index) : NULL;
    return tiny ? *tiny : point;
}

/* The index of the point where a leap starts. */
KERNEL_FN uint32_t orbit_bla_start(const struct reference_orbit *track, uint32_t leap)
{
    while (track->bla[leap].first != 0)
        leap = track->bla[leap].shorter;
    return track->bla[leap].shorter;
}
