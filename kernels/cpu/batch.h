/* The samples that one thread has under way: a run of whole pixels. It outlives a time slice. */
#pragma once

#include <stdalign.h>

#include "kernels/fractal/launch.h"

#define BATCH_SAMPLES 512 /* few enough that their state stays in the first-level cache */
#define MOST_DEPOSITS 64

struct sample_batch {
    uint32_t live;   /* samples that have not ended */
    uint32_t served; /* under this limit, by a kernel that takes them in turn */
    struct sample_id id[BATCH_SAMPLES];
    alignas(64) double x[BATCH_SAMPLES], y[BATCH_SAMPLES]; /* as camera_locate gives them */
};

/* A variant on the CPU. Its own state extends the batch, to `bytes` in all. */
struct batch_kernel {
    size_t bytes;
    void (*start)(const struct escape_args *, struct sample_batch *);

    /* Works for well under a millisecond, and deposits the samples that end. False once all have
     * ended or are kept at the limit. */
    bool (*advance)(const struct escape_args *, struct sample_batch *);
};

KERNEL_API const struct batch_kernel *PER_ISA(cpu_direct_kernel)(struct variant);
KERNEL_API const struct batch_kernel *PER_ISA(cpu_perturbation_kernel)(struct variant);
KERNEL_API const struct batch_kernel *PER_ISA(cpu_typed_kernel)(void);

/* Samples that have ended, as columns of struct escape, so that their logarithms and roots are
 * vector code. */
struct escapes {
    size_t size;
    struct sample_id id[MOST_DEPOSITS];
    uint64_t count[MOST_DEPOSITS];
    double x[MOST_DEPOSITS], y[MOST_DEPOSITS], dx[MOST_DEPOSITS], dy[MOST_DEPOSITS];
    bool undecided[MOST_DEPOSITS];
};

KERNEL_API void PER_ISA(cpu_deposit)(const struct escape_args *, const struct escapes *);

#ifdef __cplusplus
/* For a struct that extends sample_batch, and has `start` and `advance` as methods. */
template <typename batch>
static constexpr batch_kernel batch_kernel_of = {
    sizeof(batch),
    [](const escape_args *args, sample_batch *its) { static_cast<batch *>(its)->start(args); },
    [](const escape_args *args, sample_batch *its) {
        return static_cast<batch *>(its)->advance(args);
    },
};
#endif
