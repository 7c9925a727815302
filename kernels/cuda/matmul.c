/* cuBLAS, loaded when first needed, so that the program starts without it. */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/param.h>

#include "kernels/cuda/cuda.h"
#include "kernels/matrix/linear.h"

#define TEXT_OF(word) #word
#define LIBRARY_OF(version) "libcublas.so." TEXT_OF(version)
#define LIBRARY LIBRARY_OF(CUBLAS_VER_MAJOR)

#define WORKSPACE_BYTES (8 << 20)

static struct {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasSetStream_v2) *set_stream;
    __typeof__(cublasSetWorkspace_v2) *set_workspace;
    __typeof__(cublasGemmEx) *multiply;
} blas;

static void load_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library && !(library = dlopen("/usr/local/cuda/lib64/" LIBRARY, RTLD_NOW)))
        return;
    blas.create = dlsym(library, "cublasCreate_v2");
    blas.destroy = dlsym(library, "cublasDestroy_v2");
    blas.set_stream = dlsym(library, "cublasSetStream_v2");
    blas.set_workspace = dlsym(library, "cublasSetWorkspace_v2");
    blas.multiply = dlsym(library, "cublasGemmEx");
}

const char *cuda_load_blas(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return blas.multiply ? NULL : "cuBLAS (" LIBRARY ", from the CUDA Toolkit)";
}

void cuda_close_blas(struct cuda_card *card)
{
    if (card->blas)
        blas.destroy(card->blas);
}

/* A status does not say whether the card is at fault, or only this call. The stream knows. */
static int code_of(cublasStatus_t status, const struct cuda_queue *queue)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return cudaSuccess;
    cudaError_t code = cudaStreamQuery(queue->stream);
    if (code != cudaSuccess && code != cudaErrorNotReady)
        return code;
    return status == CUBLAS_STATUS_ALLOC_FAILED ? cudaErrorMemoryAllocation : CUDA_BLAS_REFUSED;
}

/* Streams that share a workspace make cuBLAS vary its methods, and with them the last bits. */
static int enter_queue(struct cuda_queue *queue)
{
    struct cuda_card *card = queue->card;
    /* If the context works, then whatever it says, this failed for want of memory. */
    if (!card->blas && blas.create(&card->blas) != CUBLAS_STATUS_SUCCESS) {
        card->blas = NULL;
        return code_of(CUBLAS_STATUS_ALLOC_FAILED, queue);
    }
    int code = cudaSuccess;
    if (!queue->blas_workspace && (code = cudaMalloc(&queue->blas_workspace, WORKSPACE_BYTES)))
        return code;
    code = code_of(blas.set_stream(card->blas, queue->stream), queue);
    return code ? code
                : code_of(blas.set_workspace(card->blas, queue->blas_workspace, WORKSPACE_BYTES),
                          queue);
}

/* cuBLAS is column-major, so it is asked for the transpose: b' a'. */
static cublasStatus_t multiply_band(cublasHandle_t handle, const struct matmul_args *args, int top)
{
    const double scales_f64[] = { 0, 1 };
    const float scales_f32[] = { 0, 1 };
    const char *scales = args->f64 ? (const void *)scales_f64 : scales_f32;
    size_t size = args->f64 ? sizeof(double) : sizeof(float);
    cudaDataType type = args->f64 ? CUDA_R_64F : CUDA_R_32F;
    /* Only the pedantic mode cannot be turned into TF32 by the environment. */
    cublasComputeType_t arithmetic = args->f64    ? CUBLAS_COMPUTE_64F
                                     : args->tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                  : CUBLAS_COMPUTE_32F_PEDANTIC;
    const char *a = (const char *)args->a + size * top * (args->a_transposed ? 1 : args->a_pitch);
    char *result = (char *)args->result + size * top * args->result_pitch;
    return blas.multiply(handle, args->b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                         args->a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, args->columns,
                         MIN(args->band_rows, args->rows - top), args->depth, scales + size,
                         args->b, type, args->b_pitch, a, type, args->a_pitch,
                         scales + size * args->accumulate, result, type, args->result_pitch,
                         arithmetic, CUBLAS_GEMM_DEFAULT);
}

int cuda_matmul(void *queue, const struct matmul_args *args)
{
    int code = enter_queue(queue);
    for (int top = 0; top < args->rows && !code; top += args->band_rows)
        code = code_of(multiply_band(((struct cuda_queue *)queue)->card->blas, args, top), queue);
    return code;
}
