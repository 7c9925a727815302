/* What every kind of device can compute. A kernel reads its args during the call and may finish
 * later, in its queue's order. Pointers in args are to device memory unless they say otherwise.
 * It returns 0 or the device's error code. */
#pragma once

#include <stddef.h>

struct escape_args;
struct colour_args;
struct png_args;
struct fft_orbit_args;
struct resample_args;
struct yuv_args;
struct distance_args;
struct nearest_args;
struct matmul_args;
struct saxpy_args;
struct fma_chains_args;
struct five_steps_args;

struct kernels {
    /* fractal/launch.h */
    size_t (*escape_scratch_bytes)(void *queue, const struct escape_args *);
    int (*escape)(void *queue, const struct escape_args *);

    /* colour/launch.h */
    int (*colour)(void *queue, const struct colour_args *);

    /* orbit/fft_orbit.h */
    int (*fft_orbit)(void *queue, const struct fft_orbit_args *);

    /* png/png.h */
    int (*png_encode)(void *queue, const struct png_args *);

    /* video/resample.h and yuv.h */
    int (*resample)(void *queue, const struct resample_args *);
    int (*yuv)(void *queue, const struct yuv_args *);

    /* matrix/distance.h, nearest.h, linear.h and probe.h */
    int (*distance)(void *queue, const struct distance_args *);
    int (*nearest)(void *queue, const struct nearest_args *);
    const char *(*load_blas)(void); /* before matmul; returns NULL, or what to install */
    int (*matmul)(void *queue, const struct matmul_args *);
    int (*saxpy)(void *queue, const struct saxpy_args *);
    int (*fma_chains)(void *queue, const struct fma_chains_args *);
    int (*five_steps)(void *queue, const struct five_steps_args *);
};
