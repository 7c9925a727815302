#include "matrix/points.h"

#include <inttypes.h>
#include <math.h>

void point_to_direction(double *point, uint64_t columns)
{
    /* Scaled first, so that no square overflows or vanishes. */
    double largest = 0, squares = 0;
    for (uint64_t i = 0; i < columns; i++)
        largest = MAX(fabs(point[i]), largest);
    for (uint64_t i = 0; i < columns; i++) {
        point[i] /= largest;
        squares += point[i] * point[i];
    }
    double length = sqrt(squares);
    for (uint64_t i = 0; i < columns; i++)
        point[i] /= length;
}

void point_to_centred_direction(double *point, uint64_t columns)
{
    /* Measured from its first value, a constant row is exactly zero. */
    double origin = point[0], sum = 0;
    for (uint64_t i = 0; i < columns; i++) {
        point[i] -= origin;
        sum += point[i];
    }
    for (uint64_t i = 0; i < columns; i++)
        point[i] -= sum / (double)columns;
    point_to_direction(point, columns);
}

void point_to_sphere(double *point, uint64_t columns)
{
    (void)columns;
    double latitude = point[0] * (M_PI / 180), longitude = remainder(point[1], 360) * (M_PI / 180);
    point[0] = cos(latitude) * cos(longitude);
    point[1] = cos(latitude) * sin(longitude);
    point[2] = sin(latitude);
}

bool points_check_on_earth(void *context, uint64_t first, uint64_t end, struct error *error)
{
    const struct operand *operand = context;
    if (operand->columns != 2)
        return fail(error, STATUS_INVALID,
                    "haversine takes 2 columns, latitude and longitude, but %s has %" PRIu64,
                    operand->name, operand->columns);
    for (uint64_t row = first; operand->values && row < end; row++)
        if (fabs(operand_get(operand, 2 * row)) > 90)
            return fail(error, STATUS_INVALID,
                        "%s: row %" PRIu64 " (from 0) has latitude %.15g, outside -90 to 90; "
                        "haversine takes latitude first, then longitude",
                        operand->name, row, operand_get(operand, 2 * row));
    return true;
}

struct mapping {
    struct operand from, to;
    point_mapping *map;
    double *point;
};

static bool map_rows(void *context, uint64_t first, uint64_t end, struct error *error)
{
    (void)error;
    const struct mapping mapping = *(const struct mapping *)context;
    const struct operand *from = &mapping.from, *to = &mapping.to;
    for (uint64_t row = first; row < end; row++) {
        for (uint64_t i = 0; i < from->columns; i++)
            mapping.point[i] = operand_get(from, row * from->columns + i);
        if (mapping.map)
            mapping.map(mapping.point, from->columns);
        for (uint64_t i = 0; i < to->columns; i++)
            operand_set(to, row * to->columns + i, mapping.point[i]);
    }
    return true;
}

bool points_map(struct operand *operand, point_mapping *map, uint64_t columns, bool f64,
                struct task *task, struct error *error)
{
    struct operand from = *operand;
    *operand = (struct operand){ from.name, from.rows, columns, 2, f64 };
    size_t point_bytes = MAX(columns, from.columns) * sizeof(double);
    struct blob *point =
        operand_allocate(operand, error) ? blob_new(point_bytes, from.name, error) : NULL;
    bool done =
        point && rows_visit(&from, map_rows, &(struct mapping){ from, *operand, map, point->data },
                            task, error);
    blob_release(point);
    blob_release(from.values);
    return done;
}
