/* A worker's CUDA context: one of its own on a whole card, or a green context on a share of one.
 * The runtime has calls for neither, but uses whichever is current. cudaSetDevice would displace
 * it: never call that. */
#pragma once

#include "device/kinds.h"

/* Starts zeroed. */
struct cuda_context {
    struct CUctx_st *current;
    struct CUgreenCtx_st *green; /* NULL for a whole card */
    int multiprocessors;         /* of a share */
};

/* Makes it this thread's. It needs cuda_context_close even after a failure. */
bool cuda_context_open(struct cuda_context *, struct cuda_place, struct error *);

/* Its memory and events go with it, or with the last share of the card. */
void cuda_context_close(struct cuda_context *);
