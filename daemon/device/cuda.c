/* A GPU, or a share of one, as a device. Each worker makes a context of its own, so `cuda:0,cuda:0`
 * behaves as two cards would, and no other card is touched. */
#include "kernels/cuda/cuda.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "device/cuda_context.h"
#include "device/cuda_upload.h"

#define LARGE_GPU_MULTIPROCESSORS 132.0
#define FEWEST_STREAMS 4

struct gpu {
    struct cuda_card card;                           /* first, so that a queue's card is its gpu */
    struct cuda_queue queues[DEVICE_MAX_STREAMS][2]; /* ordinary and urgent */
    struct uploader uploader;
    struct cuda_context context;
};

int cuda_device_count(struct error *error)
{
    int count = 0, driver_version = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver_version);
    if (code != cudaSuccess || count == 0)
        error_set(error, STATUS_DEVICE, "%s",
                  driver_version == 0 ? "no NVIDIA driver is installed"
                                      : cudaGetErrorString(code ? code : cudaErrorNoDevice));
    return code == cudaSuccess ? count : 0;
}

static cudaError_t describe(struct device *device, struct gpu *gpu, struct cuda_place place)
{
    struct cudaDeviceProp card;
    cudaError_t code = cudaGetDeviceProperties(&card, place.ordinal);
    if (code)
        return code;
    struct device_info *info = &device->info;
    if (place.share)
        snprintf(info->name, sizeof info->name, "%s, share %d of %d", card.name, place.share,
                 place.shares);
    else
        snprintf(info->name, sizeof info->name, "%s", card.name);
    info->memory_bytes = card.totalGlobalMem / place.shares;
    info->processors = gpu->card.multiprocessors =
        place.share ? gpu->context.multiprocessors : card.multiProcessorCount;
    device->speed = info->processors / LARGE_GPU_MULTIPROCESSORS;
    gpu->card.threads_per_multiprocessor = card.maxThreadsPerMultiProcessor;
    code = cudaDeviceGetAttribute(&gpu->card.f64_ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                  place.ordinal);
    info->f64_ratio = gpu->card.f64_ratio;
    return code;
}

static cudaError_t create_queues(struct gpu *gpu, int streams)
{
    int priorities[2];
    cudaError_t code = cudaDeviceGetStreamPriorityRange(&priorities[0], &priorities[1]);
    for (int stream = 0; stream < streams; stream++) {
        for (int urgent = 0; urgent < 2 && !code; urgent++) {
            struct cuda_queue *queue = &gpu->queues[stream][urgent];
            queue->card = &gpu->card;
            code = cudaStreamCreateWithPriority(&queue->stream, cudaStreamNonBlocking,
                                                priorities[urgent]);
            if (!code)
                code = cudaEventCreateWithFlags(&queue->mark, cudaEventDisableTiming);
        }
    }
    return code;
}

/* The self-test's limit of time would take the compiling for a hang. */
static cudaError_t compile_if_needed(const struct device *device)
{
    if (!cuda_needs_compiling())
        return cudaGetLastError();
    log_line(LOG_WARNING,
             "%s is newer than this program's kernels, so the driver compiles them; unless it has "
             "them cached, that takes about a minute",
             device->info.id);
    return cuda_load_modules();
}

static void cuda_close(struct device *device)
{
    struct gpu *gpu = device->context;
    cuda_close_blas(&gpu->card);
    uploader_close(&gpu->uploader);
    for (int stream = 0; stream < device->streams; stream++)
        for (int urgent = 0; urgent < 2 && gpu->queues[stream][urgent].stream; urgent++)
            cudaStreamDestroy(gpu->queues[stream][urgent].stream);
    cuda_context_close(&gpu->context);
    free(gpu);
}

static bool cuda_open(struct device *device, const char *option, struct error *error)
{
    struct cuda_place place;
    if (!cuda_place_parse(&place, option))
        return fail(error, STATUS_INVALID, "there is no cuda:%s", option);
    struct gpu *gpu = device->context = calloc(1, sizeof *gpu);
    if (!gpu)
        return fail_no_memory(error);
    device->kernels = &cuda_kernels;
    /* Streams that meet in one of the card's hardware queues wait for each other. */
    device->streams = MIN(MAX(CUDA_CONNECTIONS / place.shares, FEWEST_STREAMS), DEVICE_MAX_STREAMS);
    bool opened = cuda_context_open(&gpu->context, place, error);
    cudaError_t code;
    if (opened &&
        ((code = describe(device, gpu, place)) || (code = compile_if_needed(device)) ||
         (code = create_queues(gpu, device->streams)) ||
         (code = uploader_open(&gpu->uploader, MAX(usable_cores() / device->siblings, 1)))))
        opened = fail(error, STATUS_DEVICE, "%s", cudaGetErrorString(code));
    if (!opened)
        cuda_close(device);
    return opened;
}

/* Also clears the error, which the next launch would otherwise report as its own. */
static void *if_allocated(cudaError_t code, void *const *memory)
{
    cudaGetLastError();
    return code == cudaSuccess ? *memory : NULL;
}

static void *cuda_allocate(size_t bytes)
{
    void *memory;
    return if_allocated(cudaMalloc(&memory, bytes), &memory);
}

static void *cuda_allocate_host(size_t bytes)
{
    void *memory;
    return if_allocated(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped | cudaHostAllocPortable),
                        &memory);
}

static void cuda_free(void *memory)
{
    cudaFree(memory);
}

static void cuda_free_host(void *memory)
{
    cudaFreeHost(memory);
}

static void *cuda_queue(struct device *device, int stream, bool urgent)
{
    return &((struct gpu *)device->context)->queues[stream][urgent];
}

static cudaStream_t stream_of(void *queue)
{
    return ((struct cuda_queue *)queue)->stream;
}

static int cuda_copy(void *queue, void *to, const void *from, size_t bytes)
{
    struct gpu *gpu = (struct gpu *)((struct cuda_queue *)queue)->card;
    return uploader_suits(from, bytes)
               ? uploader_copy(&gpu->uploader, stream_of(queue), to, from, bytes)
               : cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(queue));
}

static int cuda_poll(void *queue)
{
    cudaError_t code = cudaStreamQuery(stream_of(queue));
    return code == cudaErrorNotReady ? DEVICE_PENDING : (int)code;
}

static int cuda_wait(void *queue)
{
    return cudaStreamSynchronize(stream_of(queue));
}

static int cuda_mark(void *queue)
{
    return cudaEventRecord(((struct cuda_queue *)queue)->mark, stream_of(queue));
}

static int cuda_follow(void *queue, void *other)
{
    return cudaStreamWaitEvent(stream_of(queue), ((struct cuda_queue *)other)->mark, 0);
}

static enum fault cuda_explain(int code, const char **text)
{
    /* NVIDIA's only remedy for these is a new process. Some have no name in older toolkits. */
    static const int sticky[] = { 214, 220, 226, 700, 702, 710, 714, 715,
                                  716, 717, 718, 719, 721, 810, 911 };
    *text = code == CUDA_BLAS_REFUSED ? "cuBLAS could not compute this product"
                                      : cudaGetErrorString(code);
    cudaGetLastError();
    /* A card that works may refuse a launch, such as the FFT's cooperative one. */
    if (code == CUDA_BLAS_REFUSED || code == cudaErrorCooperativeLaunchTooLarge ||
        code == cudaErrorNotSupported || code == cudaErrorLaunchOutOfResources ||
        code == cudaErrorInvalidConfiguration)
        return FAULT_REQUEST;
    for (size_t i = 0; i < COUNT_OF(sticky); i++)
        if (code == sticky[i])
            return FAULT_PROCESS;
    return code == cudaErrorMemoryAllocation ? FAULT_NO_MEMORY : FAULT_DEVICE;
}

const struct device_ops cuda_device = {
    .kind = "cuda",
    .open = cuda_open,
    .close = cuda_close,
    .allocate = cuda_allocate,
    .free = cuda_free,
    .allocate_host = cuda_allocate_host,
    .free_host = cuda_free_host,
    .queue = cuda_queue,
    .copy = cuda_copy,
    .poll = cuda_poll,
    .wait = cuda_wait,
    .mark = cuda_mark,
    .follow = cuda_follow,
    .explain = cuda_explain,
};
