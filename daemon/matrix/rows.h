/* Passes over an operand on the host, in turns that can be cancelled. */
#pragma once

#include "matrix/operand.h"
#include "scheduler/task.h"

/* Takes the rows from `first` up to `end`. */
typedef bool row_visitor(void *context, uint64_t first, uint64_t end, struct error *);

bool rows_visit(const struct operand *, row_visitor *, void *context, struct task *,
                struct error *);

/* The largest finite magnitude. */
bool rows_find_largest(const struct operand *, double *largest, struct task *, struct error *);
