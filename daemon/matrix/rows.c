#include "matrix/rows.h"

#include <math.h>
#include <string.h>

#define VALUES_PER_TURN 65536

bool rows_visit(const struct operand *operand, row_visitor *visit, void *context, struct task *task,
                struct error *error)
{
    if (operand->columns == 0)
        return true;
    if (!task_host_enter(task, error))
        return false;
    uint64_t stride = divide_up(VALUES_PER_TURN, operand->columns);
    bool going = true;
    for (uint64_t row = 0; going && row < operand->rows; row += stride)
        going = visit(context, row, MIN(row + stride, operand->rows), error) &&
                task_host_turn(task, error);
    task_host_leave(task);
    return going;
}

struct search {
    const struct operand *operand;
    double largest;
};

/* Magnitudes sort as their bits do, and integers let the loop vectorise. */
static float largest_f32(const char *values, uint64_t count)
{
    const int32_t infinity = 0x7f800000;
    int32_t largest = 0;
    for (uint64_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i * sizeof bits, sizeof bits);
        bits &= INT32_MAX;
        bits &= -(bits < infinity);
        largest = MAX(bits, largest);
    }
    float magnitude;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude;
}

static double largest_f64(const double *values, uint64_t count)
{
    double largest = 0;
    for (uint64_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            largest = MAX(fabs(values[i]), largest);
    return largest;
}

static bool search_rows(void *context, uint64_t first, uint64_t end, struct error *error)
{
    (void)error;
    struct search *search = context;
    const struct operand *operand = search->operand;
    const void *values = (const char *)operand->values->data + first * operand_row_bytes(operand);
    uint64_t count = (end - first) * operand->columns;
    double largest = operand->f64 ? largest_f64(values, count) : largest_f32(values, count);
    search->largest = MAX(largest, search->largest);
    return true;
}

bool rows_find_largest(const struct operand *operand, double *largest, struct task *task,
                       struct error *error)
{
    struct search search = { operand };
    bool done = rows_visit(operand, search_rows, &search, task, error);
    *largest = search.largest;
    return done;
}
