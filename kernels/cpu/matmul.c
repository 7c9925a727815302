/* OpenBLAS, loaded when first needed. The pool shares out the tiles and OpenBLAS runs each on the
 * calling thread, so several devices do not fight over its threads. */
#include <cblas.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/param.h>

#include "kernels/cpu/cpu.h"
#include "kernels/matrix/linear.h"

static __typeof__(cblas_sgemm) *sgemm;
static __typeof__(cblas_dgemm) *dgemm;

static void load_library(void)
{
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library)
        return;
    void (*set_threads)(int) = dlsym(library, "openblas_set_num_threads");
    set_threads(1);
    sgemm = dlsym(library, "cblas_sgemm");
    dgemm = dlsym(library, "cblas_dgemm");
}

const char *cpu_load_blas(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return sgemm ? NULL : "OpenBLAS (libopenblas.so.0, in the package libopenblas0)";
}

static void multiply_tile(void *context, size_t index)
{
    const struct matmul_args *args = context;
    size_t across = howmany(args->columns, MATMUL_TILE_COLUMNS);
    int top = index / across * args->band_rows, left = index % across * MATMUL_TILE_COLUMNS;
    int rows = MIN(args->band_rows, args->rows - top);
    int columns = MIN(MATMUL_TILE_COLUMNS, args->columns - left);
    size_t a_start = (size_t)top * args->a_pitch, start = (size_t)top * args->result_pitch + left;
    if (args->f64)
        dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, args->depth, 1,
              (const double *)args->a + a_start, args->a_pitch, (const double *)args->b + left,
              args->b_pitch, args->accumulate, (double *)args->result + start, args->result_pitch);
    else
        sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, args->depth, 1,
              (const float *)args->a + a_start, args->a_pitch, (const float *)args->b + left,
              args->b_pitch, args->accumulate, (float *)args->result + start, args->result_pitch);
}

int cpu_matmul(void *pool, const struct matmul_args *args)
{
    size_t bands = howmany(args->rows, args->band_rows);
    thread_pool_for(pool, bands * howmany(args->columns, MATMUL_TILE_COLUMNS), multiply_tile,
                    (void *)args);
    return 0;
}
