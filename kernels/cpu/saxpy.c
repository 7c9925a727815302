#include <sys/param.h>

#include "kernels/cpu/cpu.h"
#include "kernels/matrix/linear.h"

#define SHARE 65536 /* elements that a thread takes at a time */

static void add_share(void *context, size_t index)
{
    const struct saxpy_args args = *(const struct saxpy_args *)context;
    size_t first = index * SHARE, end = MIN(first + SHARE, args.count);
    if (args.f64) {
        const double *a = args.a, *b = args.b;
        for (size_t i = first; i < end; i++)
            ((double *)args.result)[i] = args.alpha * a[i] + b[i];
    } else {
        const float *a = args.a, *b = args.b;
        for (size_t i = first; i < end; i++)
            ((float *)args.result)[i] = (float)args.alpha * a[i] + b[i];
    }
}

int cpu_saxpy(void *pool, const struct saxpy_args *args)
{
    thread_pool_for(pool, howmany(args->count, SHARE), add_share, (void *)args);
    return 0;
}
