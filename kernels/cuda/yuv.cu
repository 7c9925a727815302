#include <sys/param.h>

#include "kernels/cuda/cuda.h"
#include "kernels/video/yuv.h"

constexpr uint32_t THREADS = 256;

/* Rows go along the grid's x, which alone is long enough for the tallest picture. */
static __global__ void convert_to_yuv(yuv_args args)
{
    uint32_t x = blockIdx.y * THREADS + threadIdx.x;
    if (x >= chroma_side(args.width))
        return;
    if (args.kind != YUV_420)
        yuv_convert_10(&args, x, blockIdx.x);
    else
        yuv_convert(yuv_rows_at(&args, blockIdx.x), x, min(2 * x + 1, args.width - 1));
}

int cuda_yuv(void *queue, const yuv_args *args)
{
    dim3 blocks(chroma_side(args->rows), howmany(chroma_side(args->width), THREADS));
    convert_to_yuv<<<blocks, THREADS, 0, ((cuda_queue *)queue)->stream>>>(*args);
    return cudaGetLastError();
}
