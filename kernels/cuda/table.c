#include "kernels/cuda/cuda.h"

const struct kernels cuda_kernels = {
    .escape_scratch_bytes = cuda_escape_scratch_bytes,
    .escape = cuda_escape,
    .colour = cuda_colour,
    .png_encode = cuda_png_encode,
    .fft_orbit = cuda_fft_orbit,
    .resample = cuda_resample,
    .yuv = cuda_yuv,
    .distance = cuda_distance,
    .nearest = cuda_nearest,
    .saxpy = cuda_saxpy,
    .fma_chains = cuda_fma_chains,
    .five_steps = cuda_five_steps,
    .load_blas = cuda_load_blas,
    .matmul = cuda_matmul,
};
