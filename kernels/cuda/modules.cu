#include "kernels/cuda/cuda.h"

cuda_module *cuda_modules;

bool cuda_needs_compiling(void)
{
    cudaFuncAttributes kernel;
    return cudaFuncGetAttributes(&kernel, stand_for_module) == cudaSuccess &&
           kernel.binaryVersion > kernel.ptxVersion;
}

int cuda_load_modules(void)
{
    cudaFuncAttributes kernel;
    cudaError_t code = cudaSuccess;
    for (const cuda_module *module = cuda_modules; module && !code; module = module->next)
        code = cudaFuncGetAttributes(&kernel, module->kernel);
    return code;
}
