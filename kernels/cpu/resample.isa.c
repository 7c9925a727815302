#include "kernels/video/resample.h"

#include <sys/param.h>

#include "kernels/cpu/cpu.h"

#define CHUNK_PIXELS 256

static void resample_chunk(void *context, size_t chunk)
{
    const struct resample_args *args = context;
    uint32_t width = args->region.width,
             end = MIN((chunk + 1) * CHUNK_PIXELS, (size_t)width * args->region.height);
    for (uint32_t pixel = chunk * CHUNK_PIXELS; pixel < end; pixel++)
        resample_pixel(args, pixel % width, pixel / width, false);
}

int PER_ISA(cpu_resample)(void *pool, const struct resample_args *args)
{
    size_t pixels = (size_t)args->region.width * args->region.height;
    thread_pool_for(pool, howmany(pixels, CHUNK_PIXELS), resample_chunk, (void *)args);
    return 0;
}
