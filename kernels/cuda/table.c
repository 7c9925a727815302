#include "kernels/cuda/cuda.h"

const struct kernels cuda_kernels = {
    .escape = 0,
};
