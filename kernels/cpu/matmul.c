/* OpenBLAS, loaded when first needed. The pool shares out the tiles and OpenBLAS runs each on the
 * calling thread, so several devices do not fight over its threads. */
#include <cblas.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/thread_pool.h"
#include "kernels/cpu/cpu.h"
#include "kernels/matrix/linear.h"

/* Each call under way has a buffer, which OpenBLAS keeps. Where it cannot map one it tries for
 * ever, so all are made beforehand, and calls wait for one that is free. */
#define BUFFER_BYTES ((size_t)144 << 20) /* its 128 MiB on x86-64, and a margin */
#define MOST_BUFFERS 128

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;
static __typeof__(cblas_sgemm) *sgemm;
static __typeof__(cblas_dgemm) *dgemm;
static _Atomic int buffer_count;
static sem_t free_buffers;

/* Else loading it starts a thread for each core, with a buffer each, and raises SIGINT if it
 * cannot. Only before main is it safe to change the environment. */
__attribute__((constructor)) static void forbid_its_threads(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", true);
}

static bool has_room(size_t bytes)
{
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* Those after the first only add speed, so they leave room for other work. */
static void make_buffers(void)
{
    void *(*take)(int) = dlsym(library, "blas_memory_alloc"), *buffers[MOST_BUFFERS];
    void (*give_back)(void *) = dlsym(library, "blas_memory_free");
    int count = 0;
    while (count < MIN(usable_cores(), MOST_BUFFERS) && has_room((count ? 4 : 1) * BUFFER_BYTES))
        buffers[count++] = take(0);
    for (int i = 0; i < count; i++)
        give_back(buffers[i]);
    sem_init(&free_buffers, false, count);
    buffer_count = count;
}

const char *cpu_load_blas(void)
{
    pthread_mutex_lock(&lock);
    if (!library && (library = dlopen("libopenblas.so.0", RTLD_NOW))) {
        void (*set_threads)(int) = dlsym(library, "openblas_set_num_threads");
        set_threads(1); /* its OpenMP build does not read the variable */
        sgemm = dlsym(library, "cblas_sgemm");
        dgemm = dlsym(library, "cblas_dgemm");
    }
    if (library && !buffer_count)
        make_buffers();
    bool is_missing = !library && has_room(BUFFER_BYTES);
    pthread_mutex_unlock(&lock);
    return is_missing ? "OpenBLAS (libopenblas.so.0, in the package libopenblas0)" : NULL;
}

static void multiply_tile(void *context, size_t index)
{
    const struct matmul_args *args = context;
    size_t across = howmany(args->columns, MATMUL_TILE_COLUMNS);
    int top = index / across * args->band_rows, left = index % across * MATMUL_TILE_COLUMNS;
    int rows = MIN(args->band_rows, args->rows - top);
    int columns = MIN(MATMUL_TILE_COLUMNS, args->columns - left);
    size_t a_start = (size_t)top * (args->a_transposed ? 1 : args->a_pitch);
    size_t b_start = (size_t)left * (args->b_transposed ? args->b_pitch : 1);
    size_t start = (size_t)top * args->result_pitch + left;
    enum CBLAS_TRANSPOSE of_a = args->a_transposed ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE of_b = args->b_transposed ? CblasTrans : CblasNoTrans;
    while (sem_wait(&free_buffers) != 0)
        continue;
    if (args->f64)
        dgemm(CblasRowMajor, of_a, of_b, rows, columns, args->depth, 1,
              (const double *)args->a + a_start, args->a_pitch, (const double *)args->b + b_start,
              args->b_pitch, args->accumulate, (double *)args->result + start, args->result_pitch);
    else
        sgemm(CblasRowMajor, of_a, of_b, rows, columns, args->depth, 1,
              (const float *)args->a + a_start, args->a_pitch, (const float *)args->b + b_start,
              args->b_pitch, args->accumulate, (float *)args->result + start, args->result_pitch);
    sem_post(&free_buffers);
}

int cpu_matmul(void *pool, const struct matmul_args *args)
{
    if (!buffer_count)
        return ENOMEM;
    size_t bands = howmany(args->rows, args->band_rows);
    thread_pool_for(pool, bands * howmany(args->columns, MATMUL_TILE_COLUMNS), multiply_tile,
                    (void *)args);
    return 0;
}
