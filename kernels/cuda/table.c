#include "kernels/cuda/cuda.h"

const struct kernels cuda_kernels = {
    .escape_scratch_bytes = cuda_escape_scratch_bytes,
    .escape = cuda_escape,
    .resolve = cuda_resolve,
    .png_encode = cuda_png_encode,
    .yuv = cuda_yuv,
};
