#include <sys/param.h>

#include "kernels/colour/pixel.h"
#include "kernels/cuda/cuda.h"

constexpr uint32_t THREADS = 128;

template <bool is_plain>
static __global__ void __launch_bounds__(THREADS)
    colour_kernel(const __grid_constant__ colour_args args)
{
    uint32_t pixel = blockIdx.x * THREADS + threadIdx.x;
    if (pixel < args.patch.width * args.patch.height)
        colour_pixel(&args, pixel, is_plain);
}

int cuda_colour(void *queue, const colour_args *args)
{
    uint32_t blocks = howmany(args->patch.width * args->patch.height, THREADS);
    auto kernel = look_is_plain(&args->look) ? colour_kernel<true> : colour_kernel<false>;
    kernel<<<blocks, THREADS, 0, ((cuda_queue *)queue)->stream>>>(*args);
    return cudaGetLastError();
}
