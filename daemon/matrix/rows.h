/* Passes over an operand on the host, in turns that can be cancelled. */
#pragma once

#include "matrix/operand.h"
#include "scheduler/task.h"

/* Takes the rows from `first` up to `end`. */
typedef bool row_visitor(void *context, uint64_t first, uint64_t end, struct error *);

bool rows_visit(const struct operand *, row_visitor *, void *context, struct task *,
                struct error *);

/* Of the finite values other than 0. With none, they are infinity and 0. */
struct magnitudes {
    double least, most;
};

bool rows_find_magnitudes(const struct operand *, struct magnitudes *, struct task *,
                          struct error *);
