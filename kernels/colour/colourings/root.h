/* By where a convergent orbit ended. */
#pragma once

#include "kernels/colour/stencil.h"

#define ROOT_SPREAD 0.5f       /* in rounds, to each side of the palette's middle */
#define ROOT_SLANT (1.0f / 18) /* in turns */
#define ROOT_OF_ESCAPE 0.2f
#define ROOT_DIM_REACH 0x1p-8f /* a share of the image's height */

/* The place is z / (1 + |z|), seen from a slant so that conjugate roots differ. Unlike arg z, that
 * is continuous at a root of 0. A basin darkens towards its edge, alike at every depth. */
KERNEL_FN struct measure root_measure(const struct look *look, struct stencil stencil)
{
    const struct raw_sample *raw = stencil.raw;
    float rounds = ROOT_OF_ESCAPE;
    if (has_converged(look, raw))
        rounds = 0.5f + ROOT_SPREAD * raw->modulus / (1 + raw->modulus) *
                            cos_of_turns(last_turns(look, raw) - ROOT_SLANT);
    float reaches = raw_distance(raw) / look->rows / ROOT_DIM_REACH;
    struct measure measure = { pair_sum(rounds, look->shift.high), true, 0, 0.9f / (1 + reaches) };
    return measure;
}
