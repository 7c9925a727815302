#include "kernels/matrix/probe.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/cpu/cpu.h"

/* Enough to hide the latency of two FMA units. */
#define CHAIN_VECTORS 8
#define CHAIN_BYTES (CHAIN_VECTORS * VECTOR_BYTES)

#define SHARE 65536 /* integers that a thread takes at a time */

#define DEFINE_CHAINS(name, real, fused)                                          \
    static void name(void *context, size_t index)                                 \
    {                                                                             \
        const struct fma_chains_args *args = context;                             \
        real x[CHAIN_VECTORS][VECTOR_BYTES / sizeof(real)];                       \
        real factor = (real)args->factor, addend = (real)args->addend;            \
        memcpy(x, (char *)args->values + index * sizeof x, sizeof x);             \
        for (uint32_t round = 0; round < args->rounds; round++) {                 \
            UNROLLED                                                              \
            for (int i = 0; i < CHAIN_VECTORS; i++)                               \
                for (size_t lane = 0; lane < VECTOR_BYTES / sizeof(real); lane++) \
                    x[i][lane] = fused(x[i][lane], factor, addend);               \
        }                                                                         \
        memcpy((char *)args->values + index * sizeof x, x, sizeof x);             \
    }

DEFINE_CHAINS(run_chains_f32, float, fmaf)
DEFINE_CHAINS(run_chains_f64, double, fma)

int PER_ISA(cpu_fma_chains)(void *pool, const struct fma_chains_args *args)
{
    size_t bytes = args->count * (args->f64 ? sizeof(double) : sizeof(float));
    thread_pool_for(pool, bytes / CHAIN_BYTES, args->f64 ? run_chains_f64 : run_chains_f32,
                    (void *)args);
    return 0;
}

static void step_share(void *context, size_t index)
{
    const struct five_steps_args args = *(const struct five_steps_args *)context;
    for (size_t i = index * SHARE; i < MIN((index + 1) * SHARE, args.count); i++)
        args.values[i] = five_steps(&args, args.values[i]);
}

int PER_ISA(cpu_five_steps)(void *pool, const struct five_steps_args *args)
{
    thread_pool_for(pool, howmany(args->count, SHARE), step_share, (void *)args);
    return 0;
}
