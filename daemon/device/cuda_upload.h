/* Copies large inputs to a GPU. The driver takes ordinary memory at the speed of one core, a tenth
 * of PCIe's, so threads carry it to pinned buffers, which leave while the next is being filled. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>

#include "base/thread_pool.h"

#define UPLOAD_BUFFERS 3

/* The buffers and the events go with the context. */
struct uploader {
    struct thread_pool *pool;
    void *buffers[UPLOAD_BUFFERS];
    cudaEvent_t emptied[UPLOAD_BUFFERS];
    unsigned turn;
};

/* Takes a zeroed uploader, which needs uploader_close even after a failure. */
cudaError_t uploader_open(struct uploader *, int threads);
void uploader_close(struct uploader *);

/* Whether it would be quicker than the driver. */
bool uploader_suits(const void *from, size_t bytes);
cudaError_t uploader_copy(struct uploader *, cudaStream_t, void *to, const void *from,
                          size_t bytes);
