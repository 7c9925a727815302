#include <sys/param.h>

#include "kernels/cuda/cuda.h"
#include "kernels/video/resample.h"

/* A warp is 8 by 4 pixels, which share most of their samples. */
constexpr uint32_t TILE_WIDTH = 8, TILE_HEIGHT = 16;
constexpr int RESIDENT_BLOCKS = 7; /* the compiler chooses as many by itself, but then spills */

template <bool is_plain>
static __global__ void __launch_bounds__(TILE_WIDTH *TILE_HEIGHT, RESIDENT_BLOCKS)
    resample_kernel(const __grid_constant__ resample_args args)
{
    uint32_t x = blockIdx.x * TILE_WIDTH + threadIdx.x, y = blockIdx.y * TILE_HEIGHT + threadIdx.y;
    if (x < args.region.width && y < args.region.height)
        resample_pixel(&args, x, y, is_plain);
}

int cuda_resample(void *queue, const resample_args *args)
{
    dim3 blocks(howmany(args->region.width, TILE_WIDTH), howmany(args->region.height, TILE_HEIGHT));
    auto kernel = look_is_plain(&args->look) ? resample_kernel<true> : resample_kernel<false>;
    kernel<<<blocks, dim3(TILE_WIDTH, TILE_HEIGHT), 0, ((cuda_queue *)queue)->stream>>>(*args);
    return cudaGetLastError();
}
