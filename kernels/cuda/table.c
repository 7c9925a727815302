#include "kernels/cuda/cuda.h"

const struct kernels cuda_kernels = {
    .escape = 0,
    .png_encode = cuda_png_encode,
};
