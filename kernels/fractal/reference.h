/* The reference orbits and their tables, as kernels see them. */
#pragma once

#include "kernels/fractal/wide.h"

/* Below 2^TINY_EXPONENT, plain doubles cannot be trusted for a round of steps: near a minibrot a
 * value is squared by one step, and squared again for its norm. */
#define TINY_EXPONENT (-200)

/* Z at one index of the orbit. */
struct __attribute__((aligned(16))) orbit_point {
    double x, y;
};

/* What a point's two doubles cannot say: Z itself where it is tiny, and |Z|² - bailout² where Z is
 * on the brink of escape. */
struct landmark {
    struct wide value;
    uint32_t index;
};

/* Many iterations in one. From the offset z at the point Z, the first is exact, w = (2Z + z)·z, and
 * the others are linear: z ← a·w + b·c.
 *
 * Leaps form a tree. Each level covers the orbit from left to right and closes with a leap of no
 * length at its end. The lowest level comes first. */
struct __attribute__((aligned(16))) leap {
    int32_t w_below, c_below; /* it holds while the exponents of w and c are below these */
    uint32_t length;
    uint32_t longer;  /* the leap of the level above that starts here too, or 0 */
    uint32_t shorter; /* that of the level below; on the lowest level, the index of Z */
    uint32_t first;   /* of its level */
    struct wide start, a, b;
};

enum { ORBIT_POINTS, ORBIT_LANDMARKS, ORBIT_LEAPS, ORBIT_TABLES };

struct orbit_shape {
    uint32_t length; /* the index of the last point */
    uint32_t calm;   /* the points before this one are all within half the bailout */
    uint32_t landmarks;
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

struct track {
    const struct orbit_point *points;
    const struct landmark *landmarks;
    const struct leap *leaps;
    struct orbit_shape shape;
};

KERNEL_FN struct track reference_track(const struct reference *reference, int kind)
{
    const void *const *tables = &reference->tables[kind * ORBIT_TABLES];
    struct track track = { (const struct orbit_point *)tables[ORBIT_POINTS],
                           (const struct landmark *)tables[ORBIT_LANDMARKS],
                           (const struct leap *)tables[ORBIT_LEAPS], reference->shapes[kind] };
    return track;
}

/* NULL if that point has none. */
KERNEL_FN const struct wide *track_landmark(const struct track *track, uint32_t index)
{
    for (uint32_t low = 0, high = track->shape.landmarks; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (track->landmarks[middle].index == index)
            return &track->landmarks[middle].value;
        if (track->landmarks[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

KERNEL_FN struct wide track_point(const struct track *track, uint32_t index)
{
    struct wide point = wide_normal(wide_of(track->points[index].x, track->points[index].y, 0));
    const struct wide *tiny = point.exponent < TINY_EXPONENT ? track_landmark(track, index) : NULL;
    return tiny ? *tiny : point;
}

/* The index of the point where a leap starts. */
KERNEL_FN uint32_t track_leap_start(const struct track *track, uint32_t leap)
{
    while (track->leaps[leap].first != 0)
        leap = track->leaps[leap].shorter;
    return track->leaps[leap].shorter;
}
