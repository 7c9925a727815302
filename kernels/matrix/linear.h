/* Linear algebra on row-major matrices. Pitches are in elements. */
#pragma once

#include "kernels/compat.h"

/* The CPU multiplies this many columns at a time; a launch starts on a multiple of it. */
#define MATMUL_TILE_COLUMNS 128

struct matmul_args {
    const void *a, *b;
    void *result;
    int a_pitch, b_pitch, result_pitch;
    int rows, columns, depth;

    /* A BLAS orders its sums to suit the shape that it is given. It is given this many rows at a
     * time, so that a row's last bits do not depend on how many were launched with it. */
    int band_rows;

    bool a_transposed, b_transposed; /* in memory: depth by rows, and columns by depth */
    bool f64, tf32;
    bool accumulate; /* adds to the result */
};

/* result = alpha * a + b, rounded after each operation as in NumPy. */
struct saxpy_args {
    double alpha;
    const void *a, *b;
    void *result;
    size_t count;
    bool f64;
};
