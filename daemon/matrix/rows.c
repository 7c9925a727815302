#include "matrix/rows.h"

#include <math.h>
#include <string.h>

#include "matrix/stored.h"

bool rows_visit(const struct operand *operand, range_visitor *visit, void *context,
                struct task *task, struct error *error)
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

bool values_visit(const struct operand *operand, range_visitor *visit, void *context,
                  struct task *task, struct error *error)
{
    struct operand column = { .rows = operand->rows * operand->columns, .columns = 1 };
    return rows_visit(&column, visit, context, task, error);
}

struct search {
    const struct operand *operand;
    struct magnitudes found;
};

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Magnitudes sort as their bits do, and integers let the loop vectorise. */
static struct magnitudes magnitudes_f32(const char *values, uint64_t count)
{
    const int32_t infinity = 0x7f800000;
    int32_t least = infinity, most = 0;
    for (uint64_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i * sizeof bits, sizeof bits);
        bits &= INT32_MAX;
        least = MIN(bits | (infinity & -(bits == 0)), least);
        most = MAX(bits & -(bits < infinity), most);
    }
    return (struct magnitudes){ float_of(least), float_of(most) };
}

static struct magnitudes magnitudes_f64(const double *values, uint64_t count)
{
    struct magnitudes found = { INFINITY, 0 };
    for (uint64_t i = 0; i < count; i++) {
        if (!isfinite(values[i]) || values[i] == 0)
            continue;
        found.least = MIN(fabs(values[i]), found.least);
        found.most = MAX(fabs(values[i]), found.most);
    }
    return found;
}

static bool search_values(void *context, uint64_t first, uint64_t end, struct error *error)
{
    (void)error;
    struct search *search = context;
    const struct operand *operand = search->operand;
    const void *values = (const char *)operand->values->data + first * real_size(operand->f64);
    uint64_t count = end - first;
    struct magnitudes these =
        operand->f64 ? magnitudes_f64(values, count) : magnitudes_f32(values, count);
    search->found.least = MIN(these.least, search->found.least);
    search->found.most = MAX(these.most, search->found.most);
    return true;
}

bool rows_find_magnitudes(const struct operand *operand, struct magnitudes *found,
                          struct task *task, struct error *error)
{
    struct derivation derivation = { operand->f64, .by = (void (*)(void))rows_find_magnitudes };
    struct blob *known = stored_recall(operand->stored, derivation);
    struct search search = { operand, { INFINITY, 0 } };
    if (!known && (!values_visit(operand, search_values, &search, task, error) ||
                   !(known = blob_copy(&search.found, sizeof search.found, error))))
        return false;
    stored_remember(operand->stored, derivation, known);
    *found = *(struct magnitudes *)known->data;
    blob_release(known);
    return true;
}
