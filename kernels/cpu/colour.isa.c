#include <sys/param.h>

#include "kernels/colour/pixel.h"
#include "kernels/cpu/cpu.h"

#define CHUNK_PIXELS 1024

static void colour_chunk(void *context, size_t chunk)
{
    const struct colour_args *args = context;
    uint32_t end = MIN((chunk + 1) * CHUNK_PIXELS, (size_t)args->patch.width * args->patch.height);
    for (uint32_t pixel = chunk * CHUNK_PIXELS; pixel < end; pixel++)
        colour_pixel(args, pixel, false);
}

int PER_ISA(cpu_colour)(void *pool, const struct colour_args *args)
{
    size_t pixels = (size_t)args->patch.width * args->patch.height;
    thread_pool_for(pool, howmany(pixels, CHUNK_PIXELS), colour_chunk, (void *)args);
    return 0;
}
