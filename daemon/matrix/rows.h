/* Passes over an operand on the host, in turns that can be cancelled. */
#pragma once

#include "matrix/operand.h"
#include "scheduler/task.h"

#define VALUES_PER_TURN 65536

/* Takes the items from `first` up to `end`. */
typedef bool range_visitor(void *context, uint64_t first, uint64_t end, struct error *);

/* The items are its rows, or its values in row-major order. */
bool rows_visit(const struct operand *, range_visitor *, void *context, struct task *,
                struct error *);
bool values_visit(const struct operand *, range_visitor *, void *context, struct task *,
                  struct error *);

/* Of the finite values other than 0. With none, they are infinity and 0. */
struct magnitudes {
    double least, most;
};

bool rows_find_magnitudes(const struct operand *, struct magnitudes *, struct task *,
                          struct error *);
