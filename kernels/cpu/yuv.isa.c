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

static void convert_rows_10(void *context, size_t chroma_row)
{
    const struct yuv_args *args = context;
    for (size_t x = 0; x < chroma_side(args->width); x++)
        yuv_convert_10(args, x, chroma_row);
}

int PER_ISA(cpu_yuv)(void *pool, const struct yuv_args *args)
{
    thread_pool_for(pool, chroma_side(args->rows),
                    args->kind == YUV_420 ? convert_rows : convert_rows_10, (void *)args);
    return 0;
}
