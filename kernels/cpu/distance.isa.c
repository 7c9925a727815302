#include "kernels/matrix/distance.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/cpu/cpu.h"

/* A group of rows against a strip is eight vectors of sums, which stay in registers. */
#define GROUP_ROWS 4
#define STRIP_BYTES (2 * VECTOR_BYTES)

#define TILE_ROWS 128
#define MOST_TILE_STRIPS 16

struct tiling {
    const struct distance_args *args;
    size_t tile_columns, across;
};

#define REAL float
#define TYPED(name) name##_f32
#define MATH(name) name##f
#include "kernels/cpu/distance_template.h"

#define REAL double
#define TYPED(name) name##_f64
#define MATH(name) name
#include "kernels/cpu/distance_template.h"

int PER_ISA(cpu_distance)(void *pool, const struct distance_args *args)
{
    size_t strips = MIN(DISTANCE_STRETCH / args->features, MOST_TILE_STRIPS);
    size_t columns = strips * STRIP_BYTES / (args->formula.f64 ? sizeof(double) : sizeof(float));
    struct tiling tiling = { args, columns, howmany(args->columns, columns) };
    thread_pool_for(pool, tiling.across * howmany(args->rows, TILE_ROWS),
                    args->formula.f64 ? measure_tile_f64 : measure_tile_f32, &tiling);
    return 0;
}
