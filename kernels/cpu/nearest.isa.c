#include "kernels/matrix/nearest.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/cpu/cpu.h"

#define CHUNK 64 /* candidates that vector code dismisses together */
#define ROWS_AT_ONCE 8

KERNEL_FN uint64_t key_at(const void *distances, bool f64, size_t cell)
{
    uint64_t key = 0;
    size_t size = f64 ? sizeof(double) : sizeof(float);
    memcpy(&key, (const char *)distances + cell * size, size);
    return key;
}

KERNEL_FN bool has_candidate(const void *distances, bool f64, size_t cell, uint64_t bound)
{
    int found = 0;
    for (size_t i = 0; i < CHUNK; i++)
        found |= f64 ? key_at(distances, true, cell + i) <= bound
                     : ((const uint32_t *)distances)[cell + i] <= (uint32_t)bound;
    return found;
}

KERNEL_FN void scan_row(const struct nearest_args *args, bool f64, size_t row)
{
    struct neighbour *heap = args->heaps + row * args->k;
    if (args->first_index == 0)
        for (uint64_t i = 0; i < args->k; i++)
            heap[i] = no_neighbour();

    size_t start = row * args->columns, self = args->skip_self ? args->diagonal + row : SIZE_MAX;
    bool backwards =
        is_best_scanned_backwards(key_at(args->distances, f64, start),
                                  key_at(args->distances, f64, start + args->columns - 1));
    for (size_t done = 0; done < args->columns; done += CHUNK) {
        size_t count = MIN(CHUNK, args->columns - done);
        size_t first = backwards ? args->columns - done - count : done;
        if (count == CHUNK && !has_candidate(args->distances, f64, start + first, heap->key))
            continue;
        for (size_t i = 0; i < count; i++) {
            size_t column = first + (backwards ? count - 1 - i : i);
            struct neighbour candidate = { key_at(args->distances, f64, start + column),
                                           args->first_index + column };
            if (is_nearer(candidate, *heap) && column != self)
                replace_farthest(heap, args->k, candidate);
        }
    }
}

KERNEL_FN void turn_into_keys(const struct nearest_args *args, bool f64, size_t row)
{
    for (size_t cell = row * args->columns, end = cell + args->columns; cell < end; cell++) {
        uint64_t key = descending_key(key_at(args->distances, f64, cell), f64);
        if (f64)
            ((uint64_t *)args->distances)[cell] = key;
        else
            ((uint32_t *)args->distances)[cell] = (uint32_t)key;
    }
}

static void scan_rows(void *context, size_t index)
{
    const struct nearest_args *args = context;
    for (size_t row = index * ROWS_AT_ONCE; row < MIN((index + 1) * ROWS_AT_ONCE, args->rows);
         row++) {
        if (args->largest_first)
            args->f64 ? turn_into_keys(args, true, row) : turn_into_keys(args, false, row);
        args->f64 ? scan_row(args, true, row) : scan_row(args, false, row);
    }
}

int PER_ISA(cpu_nearest)(void *pool, const struct nearest_args *args)
{
    thread_pool_for(pool, howmany(args->rows, ROWS_AT_ONCE), scan_rows, (void *)args);
    return 0;
}
