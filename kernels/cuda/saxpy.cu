#include <sys/param.h>

#include "kernels/cuda/cuda.h"
#include "kernels/matrix/linear.h"

constexpr int THREADS = 256;

template <class real> static __global__ void add_scaled(const saxpy_args args)
{
    size_t i = (size_t)blockIdx.x * THREADS + threadIdx.x;
    const real *a = (const real *)args.a, *b = (const real *)args.b;
    if (i < args.count)
        ((real *)args.result)[i] = (real)args.alpha * a[i] + b[i];
}

int cuda_saxpy(void *queue, const saxpy_args *args)
{
    auto kernel = args->f64 ? add_scaled<double> : add_scaled<float>;
    kernel<<<howmany(args->count, THREADS), THREADS, 0, ((cuda_queue *)queue)->stream>>>(*args);
    return cudaGetLastError();
}
