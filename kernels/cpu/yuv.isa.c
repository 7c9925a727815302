#include "kernels/video/yuv.h"

#include "kernels/cpu/cpu.h"

static void convert_rows(void *context, size_t chroma_row)
{
    const struct yuv_args *args = context;
    struct yuv_rows rows = yuv_rows_at(args, chroma_row);
    size_t whole = args->width / 2;
#pragma GCC ivdep
    for (size_t x = 0; x < whole; x++)
        yuv_convert(rows, x, 2 * x + 1);
    if (args->width % 2)
        yuv_convert(rows, whole, 2 * whole);
}

int PER_ISA(cpu_yuv)(void *pool, const struct yuv_args *args)
{
    thread_pool_for(pool, chroma_side(args->rows), convert_rows, (void *)args);
    return 0;
}
