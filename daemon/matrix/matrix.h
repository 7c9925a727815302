/* The operations on matrices. */
#pragma once

#include "ops/operation.h"

extern const struct operation distance_operation, matmul_operation, saxpy_operation;

/* Whether saxpy comes out right on that device. */
bool saxpy_self_test(struct task *, int device, struct error *);
