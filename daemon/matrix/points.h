/* Cosine, correlation and haversine are all functions of the chord between two unit vectors. So
 * each row is mapped to its unit vector once, and the chord comes from direct differences, which
 * stay accurate for close points. */
#pragma once

#include "matrix/rows.h"

/* Changes a point in place. There is room for the columns that it has afterwards. */
struct point;
typedef void point_mapping(struct point *);

/* A point with no direction becomes NaN. */
point_mapping point_to_direction, point_to_centred_direction;

/* From latitude and longitude in degrees to three columns. */
point_mapping point_to_sphere;

/* To 0 where it is 0, and 1 elsewhere. */
point_mapping point_to_bits;

/* Its context is the operand. */
range_visitor points_check_on_earth;

struct points_change {
    bool f64;
    uint64_t columns;
    point_mapping *mapping; /* or NULL */
    const uint64_t *order;  /* with no mapping: the column that each is taken from, or NULL */
};

/* Replaces the operand's values. */
bool points_map(struct operand *, struct points_change, struct task *, struct error *);
