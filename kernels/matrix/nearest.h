/* Keeps each row's k nearest as blocks of its distances go by. A row's list is a heap with the
 * farthest on top, so nearly every candidate is dismissed by one comparison. Ties go to the lower
 * index, so the outcome does not depend on the order in which candidates come. */
#pragma once

#include "kernels/compat.h"

struct neighbour {
    /* The distance's bits. None is negative, so they sort as the numbers do, with NaN last. Where
     * the largest come first, it is descending_key of the bits. */
    uint64_t key;
    uint64_t index;
};

struct nearest_args {
    void *distances; /* rows by columns; may be overwritten */
    bool f64, largest_first;
    uint32_t rows, columns;
    uint64_t first_index; /* of column 0; at 0 the heaps are uninitialised */
    bool skip_self;
    int64_t diagonal; /* the column in which row 0 meets itself */

    struct neighbour *heaps; /* rows by k */
    uint64_t k;
};

/* Puts reals of either sign in descending order, with NaN last. It is its own inverse. */
KERNEL_FN uint64_t descending_key(uint64_t bits, bool f64)
{
    uint64_t sign = f64 ? UINT64_C(1) << 63 : UINT64_C(1) << 31;
    uint64_t infinity = f64 ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << 23;
    bool is_negative = bits >= sign && bits <= (sign | infinity);
    return is_negative ? bits : (infinity - bits) & (2 * sign - 1);
}

/* Farther than anyone. */
KERNEL_FN struct neighbour no_neighbour(void)
{
    struct neighbour nobody = { UINT64_MAX, UINT64_MAX };
    return nobody;
}

KERNEL_FN bool is_nearer(struct neighbour one, struct neighbour other)
{
    return one.key < other.key || (one.key == other.key && one.index < other.index);
}

/* Sorted data would otherwise put every candidate on the heap, each to be ousted by the next. */
KERNEL_FN bool is_best_scanned_backwards(uint64_t first_key, uint64_t last_key)
{
    return last_key < first_key;
}

KERNEL_FN void replace_farthest(struct neighbour *heap, uint64_t size, struct neighbour newcomer)
{
    uint64_t hole = 0;
    for (uint64_t child = 1; child < size; hole = child, child = 2 * hole + 1) {
        child += child + 1 < size && is_nearer(heap[child], heap[child + 1]);
        if (!is_nearer(newcomer, heap[child]))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = newcomer;
}
