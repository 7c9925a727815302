/* Each .cu file is a module, which the driver loads when one of its kernels is first named. So each
 * lists an empty kernel, by which cuda_load_modules names it. */
#pragma once

struct cuda_module {
    const void *kernel;
    cuda_module *next;
};

extern cuda_module *cuda_modules;

static __global__ void stand_for_module()
{
}

__attribute__((constructor)) static void list_module()
{
    static cuda_module module;
    module = { (const void *)stand_for_module, cuda_modules };
    cuda_modules = &module;
}
