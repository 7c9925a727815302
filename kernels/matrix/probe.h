/* Work whose only use is to be timed. Its constants come at run time, so none can be folded. */
#pragma once

#include "kernels/compat.h"

#define FMA_CHAINS_MULTIPLE 2048
#define FMA_ROUNDS_MULTIPLE 64

/* Takes each value through x = fma(x, factor, addend), `rounds` times. */
struct fma_chains_args {
    void *values;
    size_t count;    /* a multiple of FMA_CHAINS_MULTIPLE */
    uint32_t rounds; /* and of FMA_ROUNDS_MULTIPLE */
    double factor, addend;
    bool f64;
};

struct five_steps_args {
    int32_t *values; /* changed in place */
    size_t count;    /* a multiple of 4 */
    int32_t addend, subtrahend, factor, divisor;
};

KERNEL_FN int32_t five_steps(const struct five_steps_args *args, int32_t x)
{
    return (x + args->addend - args->subtrahend) * args->factor / args->divisor + 10;
}
