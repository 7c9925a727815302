#include "device/cuda_upload.h"

#include <string.h>

#include "base/macros.h"

#define BUFFER_BYTES (8 * MIB)
#define PORTION_BYTES (256 * KIB)
#define LEAST_BYTES MIB
#define MOST_THREADS 8 /* more would only wait for memory */

cudaError_t uploader_open(struct uploader *uploader, int threads)
{
    uploader->pool = thread_pool_start(MIN(threads, MOST_THREADS));
    cudaError_t code = uploader->pool ? cudaSuccess : cudaErrorMemoryAllocation;
    for (int i = 0; i < UPLOAD_BUFFERS && !code; i++)
        if (!(code = cudaHostAlloc(&uploader->buffers[i], BUFFER_BYTES, cudaHostAllocDefault)))
            code = cudaEventCreateWithFlags(&uploader->emptied[i],
                                            cudaEventBlockingSync | cudaEventDisableTiming);
    return code;
}

void uploader_close(struct uploader *uploader)
{
    thread_pool_stop(uploader->pool);
}

bool uploader_suits(const void *from, size_t bytes)
{
    struct cudaPointerAttributes source;
    return bytes >= LEAST_BYTES && cudaPointerGetAttributes(&source, from) == cudaSuccess &&
           source.type == cudaMemoryTypeUnregistered;
}

struct load {
    char *buffer;
    const char *from;
    size_t bytes;
};

static void carry_portion(void *context, size_t index)
{
    const struct load *load = context;
    size_t start = index * PORTION_BYTES;
    memcpy(load->buffer + start, load->from + start, MIN(PORTION_BYTES, load->bytes - start));
}

cudaError_t uploader_copy(struct uploader *uploader, cudaStream_t stream, void *to,
                          const void *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += BUFFER_BYTES) {
        unsigned turn = uploader->turn = (uploader->turn + 1) % UPLOAD_BUFFERS;
        struct load load = { uploader->buffers[turn], (const char *)from + done,
                             MIN(BUFFER_BYTES, bytes - done) };
        cudaError_t code = cudaEventSynchronize(uploader->emptied[turn]);
        if (code)
            return code;
        thread_pool_for(uploader->pool, divide_up(load.bytes, PORTION_BYTES), carry_portion, &load);
        if ((code = cudaMemcpyAsync((char *)to + done, load.buffer, load.bytes, cudaMemcpyDefault,
                                    stream)) ||
            (code = cudaEventRecord(uploader->emptied[turn], stream)))
            return code;
    }
    return cudaSuccess;
}
