#include "matrix/points.h"

#include <inttypes.h>
#include <math.h>

struct point {
    double *x;
    uint64_t columns;
    struct task *task;
    struct error *error;
    bool cancelled;
};

static bool goes_on(struct point *point, uint64_t done)
{
    if (done >= point->columns || point->cancelled)
        return false;
    point->cancelled = done > 0 && !task_host_turn(point->task, point->error);
    return !point->cancelled;
}

/* One row may be gigabytes long, so the loop takes turns, and ends early on cancelling. */
#define EACH_COLUMN(point, i)                                                                     \
    for (uint64_t done = 0; goes_on(point, done); done += VALUES_PER_TURN)                        \
        for (uint64_t i = done, stop = MIN(done + VALUES_PER_TURN, (point)->columns); (i) < stop; \
             (i)++)

void point_to_direction(struct point *point)
{
    /* Scaled first, so that no square overflows or vanishes. */
    double *x = point->x, largest = 0, squares = 0;
    EACH_COLUMN (point, i)
        largest = MAX(fabs(x[i]), largest);
    EACH_COLUMN (point, i) {
        x[i] /= largest;
        squares += x[i] * x[i];
    }
    double length = sqrt(squares);
    EACH_COLUMN (point, i)
        x[i] /= length;
}

void point_to_centred_direction(struct point *point)
{
    /* Measured from its first value, a constant row is exactly zero. */
    double *x = point->x, origin = x[0], sum = 0;
    EACH_COLUMN (point, i) {
        x[i] -= origin;
        sum += x[i];
    }
    EACH_COLUMN (point, i)
        x[i] -= sum / (double)point->columns;
    point_to_direction(point);
}

void point_to_sphere(struct point *point)
{
    double *x = point->x;
    double latitude = x[0] * (M_PI / 180), longitude = remainder(x[1], 360) * (M_PI / 180);
    x[0] = cos(latitude) * cos(longitude);
    x[1] = cos(latitude) * sin(longitude);
    x[2] = sin(latitude);
}

void point_to_bits(struct point *point)
{
    EACH_COLUMN (point, i)
        point->x[i] = point->x[i] != 0;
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
    struct points_change change;
    struct point point;
};

static bool map_rows(void *context, uint64_t first, uint64_t end, struct error *error)
{
    (void)error;
    struct mapping *mapping = context;
    const struct operand from = mapping->from, to = mapping->to;
    const uint64_t *order = mapping->change.order;
    struct point *point = &mapping->point;
    for (uint64_t row = first; row < end && !point->cancelled; row++) {
        point->columns = order ? to.columns : from.columns;
        EACH_COLUMN (point, i)
            point->x[i] = operand_get(&from, row * from.columns + (order ? order[i] : i));
        if (mapping->change.mapping)
            mapping->change.mapping(point);
        point->columns = to.columns;
        EACH_COLUMN (point, i)
            operand_set(&to, row * to.columns + i, point->x[i]);
    }
    return !point->cancelled;
}

bool points_map(struct operand *operand, struct points_change change, struct task *task,
                struct error *error)
{
    struct operand from = *operand;
    operand->columns = change.columns;
    operand->f64 = change.f64;
    size_t point_bytes = MAX(change.columns, from.columns) * sizeof(double);
    struct blob *point =
        operand_allocate(operand, error) ? blob_new(point_bytes, from.name, error) : NULL;
    struct mapping mapping = {
        from, *operand, change, { point ? point->data : NULL, 0, task, error }
    };
    bool done = point && rows_visit(&from, map_rows, &mapping, task, error);
    blob_release(point);
    blob_release(from.values);
    return done;
}
