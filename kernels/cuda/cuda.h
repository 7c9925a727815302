/* The GPU's kernels. Their queue is a struct cuda_queue, and error codes are cudaError_t. */
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/compat.h"
#include "kernels/kernels.h"

#ifdef __CUDACC__
#include "kernels/cuda/module.cuh"
#endif

/* Not a cudaError_t: cuBLAS failed on a card that works. */
#define CUDA_BLAS_REFUSED 100000

/* One for each worker. */
struct cuda_card {
    int multiprocessors;
    int threads_per_multiprocessor;
    int f64_ratio;
    struct cublasContext *blas; /* made when first needed */
};

struct cuda_queue {
    cudaStream_t stream;
    struct cuda_card *card;
    cudaEvent_t mark;     /* for other streams to follow */
    void *blas_workspace; /* goes with the context */
};

KERNEL_API const struct kernels cuda_kernels;

/* Whether the card is newer than the program's code, so that loading compiles the PTX. */
KERNEL_API bool cuda_needs_compiling(void);
KERNEL_API int cuda_load_modules(void);

KERNEL_API size_t cuda_escape_scratch_bytes(void *queue, const struct escape_args *);
KERNEL_API int cuda_escape(void *queue, const struct escape_args *);
KERNEL_API int cuda_colour(void *queue, const struct colour_args *);
KERNEL_API int cuda_png_encode(void *queue, const struct png_args *);
KERNEL_API int cuda_fft_orbit(void *queue, const struct fft_orbit_args *);
KERNEL_API int cuda_resample(void *queue, const struct resample_args *);
KERNEL_API int cuda_yuv(void *queue, const struct yuv_args *);
KERNEL_API int cuda_distance(void *queue, const struct distance_args *);
KERNEL_API int cuda_nearest(void *queue, const struct nearest_args *);
KERNEL_API int cuda_matmul(void *queue, const struct matmul_args *);
KERNEL_API int cuda_saxpy(void *queue, const struct saxpy_args *);
KERNEL_API int cuda_fma_chains(void *queue, const struct fma_chains_args *);
KERNEL_API int cuda_five_steps(void *queue, const struct five_steps_args *);
KERNEL_API const char *cuda_load_blas(void);
KERNEL_API void cuda_close_blas(struct cuda_card *);
