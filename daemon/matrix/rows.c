#include "matrix/rows.h"

#include <math.h>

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

static bool search_rows(void *context, uint64_t first, uint64_t end, struct error *error)
{
    (void)error;
    struct search *search = context;
    const struct operand *operand = search->operand;
    for (uint64_t i = first * operand->columns; i < end * operand->columns; i++) {
        double size = fabs(operand_get(operand, i));
        if (size > search->largest && isfinite(size))
            search->largest = size;
    }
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
