/* The operations on matrices. */
#pragma once

#include "ops/operation.h"

extern const struct operation distance_operation, matmul_operation, saxpy_operation;

/* One piece that fails its device unless saxpy comes out right there. */
extern const struct plan saxpy_self_test;
