/* Direct iteration in f32 and f64, as every device does it.
 *
 * An orbit that has passed the bailout only grows, so it is tested once a batch, and the batch that
 * fails is replayed step by step. An orbit that returns to its very bits at the last landmark will
 * never escape. Devices agree on where batches end, so they also agree on what is undecided. */
#pragma once

#include "kernels/fractal/scene.h"

#ifdef __cplusplus
#define OVERLOAD(name, suffix) name
#else
#define OVERLOAD(name, suffix) name##suffix
#endif

#define REAL float
#define FMA fmaf
#define TYPED(name) OVERLOAD(name, _f32)
#include "kernels/fractal/formula_template.h"

#define REAL double
#define FMA fma
#define TYPED(name) OVERLOAD(name, _f64)
#include "kernels/fractal/formula_template.h"

#define SHORT_BATCH 16
#define LONG_BATCH 64
#define LONG_BATCHES_FROM 256 /* a replay is then a small part of the orbit's cost */

/* What a batch shows. */
enum batch_end { GOES_ON, ESCAPED, RETURNED };

/* A Julia set's c can be so large that it pulls an orbit back inside the bailout. */
KERNEL_FN bool escape_is_final(const struct iteration *iteration)
{
    double pull =
        fma(iteration->julia_x, iteration->julia_x, iteration->julia_y * iteration->julia_y);
    return !iteration->is_julia || pull <= iteration->bailout_squared;
}

KERNEL_FN uint32_t batch_steps(uint64_t done, uint64_t limit, bool escape_is_final)
{
    if (limit - done < SHORT_BATCH || !escape_is_final)
        return 1;
    return limit - done < LONG_BATCH || done < LONG_BATCHES_FROM ? SHORT_BATCH : LONG_BATCH;
}

/* Brent's method: landmarks lie ever further apart, so a cycle of any length is met. */
KERNEL_FN bool is_landmark(uint64_t done)
{
    return (done & (done - 1)) == 0;
}
