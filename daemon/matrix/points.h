/* Cosine, correlation and haversine are all functions of the chord between two unit vectors. So
 * each row is mapped to its unit vector once, and the chord comes from direct differences, which
 * stay accurate for close points. */
#pragma once

#include "matrix/rows.h"

/* Changes a point in place. There is room for the columns that it has afterwards. */
typedef void point_mapping(double *point, uint64_t columns);

/* A point with no direction becomes NaN. */
point_mapping point_to_direction, point_to_centred_direction;

/* From latitude and longitude in degrees to three columns. */
point_mapping point_to_sphere;

/* Its context is the operand. */
row_visitor points_check_on_earth;

/* Replaces the operand's rows with their images, or with copies if there is no mapping. */
bool points_map(struct operand *, point_mapping *, uint64_t columns, bool f64, struct task *,
                struct error *);
