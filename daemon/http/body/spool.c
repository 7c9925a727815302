#include "http/body/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/memory.h"
#include "formats/matrix/npy.h"

#define BUFFER_BYTES (64 * MIB) /* of address space: only what is written costs memory */
#define HUGE_PAGE_BYTES (2 * MIB)
#define PINNED_FROM_BYTES (128 * KIB)
#define CACHE_LINE_BYTES 64

/* Each transfer wakes a worker, so there are few: PCIe is at least this many times as fast as HTTP,
 * and one that begins with that much left to come is over when the upload is. */
#define PCIE_OVER_HTTP 4
#define LEAST_TRANSFER_BYTES (512 * KIB)

/* Faulting fresh pages in takes longer than receiving their bytes, so a few buffers are reused. */
static struct {
    pthread_mutex_t lock;
    char *buffers[4];
    size_t count;
    bool wanted;
} spares = { .lock = PTHREAD_MUTEX_INITIALIZER };

static _Atomic uint64_t spilled_bytes;

static void return_buffer(struct blob *buffer)
{
    pthread_mutex_lock(&spares.lock);
    bool kept = spares.count < COUNT_OF(spares.buffers);
    if (kept)
        spares.buffers[spares.count++] = buffer->data;
    pthread_mutex_unlock(&spares.lock);
    if (!kept)
        munmap(buffer->data, BUFFER_BYTES);
}

/* Bytes that arrive in pinned memory need no further copy on their way to a GPU. */
static struct blob *take_buffer(struct spool *spool)
{
    bool is_worth_pinning = spool->scheduler && spool->most_to_come >= PINNED_FROM_BYTES;
    struct blob *pinned =
        is_worth_pinning ? upload_buffer(spool->scheduler, spool->most_to_come) : NULL;
    if ((spool->is_pinned = pinned))
        return pinned;

    pthread_mutex_lock(&spares.lock);
    char *buffer = spares.count ? spares.buffers[--spares.count] : NULL;
    spares.wanted = true;
    pthread_mutex_unlock(&spares.lock);
    if (!buffer) {
        buffer =
            mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (buffer == MAP_FAILED)
            return NULL;
        madvise(buffer + HUGE_PAGE_BYTES, BUFFER_BYTES - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    }
    return blob_wrap(buffer, BUFFER_BYTES, return_buffer, NULL, &(struct error){ 0 });
}

/* An ordinary store first reads its line from memory, and a GPU reads memory sooner than a
 * cache. Avoiding both takes a tenth off a product that is uploaded. */
static void copy_past_cache(char *to, const char *from, size_t size)
{
    size_t done = 0;
#ifdef __SSE2__
    done = MIN(-(uintptr_t)to % CACHE_LINE_BYTES, size);
    memcpy(to, from, done);
    for (size_t end = done + (size - done) / CACHE_LINE_BYTES * CACHE_LINE_BYTES; done < end;
         done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, size - done);
}

void spool_trim(void)
{
    pthread_mutex_lock(&spares.lock);
    while (!spares.wanted && spares.count)
        munmap(spares.buffers[--spares.count], BUFFER_BYTES);
    spares.wanted = false;
    pthread_mutex_unlock(&spares.lock);
}

static void discard(struct spool *spool)
{
    if (spool->buffer) {
        memory_release(spool->size);
        blob_release(spool->buffer);
    }
    if (spool->spilled) {
        close(spool->fd);
        spilled_bytes -= spool->size;
    }
    *spool = (struct spool){ spool->folder, spool->max_disk, spool->scheduler, spool->most_to_come,
                             spool->transfer };
}

/* Other files are parsed first, so their bytes are of no use to a GPU. */
static void send_on(struct spool *spool, uint64_t to_come)
{
    uint64_t unsent = spool->size - spool->bytes_sent;
    if (!spool->is_pinned || unsent < MAX(PCIE_OVER_HTTP * to_come, LEAST_TRANSFER_BYTES) ||
        !npy_is_file(spool->buffer))
        return;
    transfer_end(spool->transfer);
    spool->transfer = transfer_begin(spool->scheduler, spool->buffer, spool->size);
    spool->bytes_sent = spool->size;
}

static bool append_to_buffer(struct spool *spool, const void *data, size_t size)
{
    struct error no_room;
    if (spool->size + size > MIN(BUFFER_BYTES, memory_limit() / 8))
        return false;
    if (!spool->buffer && !(spool->buffer = take_buffer(spool)))
        return false;
    if (spool->size + size > spool->buffer->size || !memory_reserve(size, "an upload", &no_room))
        return false;
    if (spool->is_pinned)
        copy_past_cache((char *)spool->buffer->data + spool->size, data, size);
    else
        memcpy((char *)spool->buffer->data + spool->size, data, size);
    spool->size += size;
    send_on(spool, spool->most_to_come - MIN(size, spool->most_to_come));
    return true;
}

static bool append_to_file(struct spool *spool, const char *data, size_t size, struct error *error)
{
    spool->size += size;
    if (atomic_fetch_add(&spilled_bytes, size) + size > spool->max_disk)
        return fail(error, spool->size > spool->max_disk ? STATUS_LIMIT : STATUS_BUSY,
                    "the upload does not fit in what is left of max-disk");
    return blob_write(&(struct blob){ (void *)data, size }, spool->fd) ||
           fail(error, STATUS_BUSY, "cannot store the upload: %m");
}

static bool spill(struct spool *spool, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/upload-XXXXXX", spool->folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return fail(error, STATUS_BUSY, "cannot store the upload: %m");
    unlink(path);

    struct spool held = *spool;
    *spool = (struct spool){ held.folder, held.max_disk,  held.scheduler, .transfer = held.transfer,
                             .fd = fd,    .spilled = true };
    bool moved = !held.buffer || append_to_file(spool, held.buffer->data, held.size, error);
    discard(&held);
    return moved;
}

bool spool_write(struct spool *spool, const void *data, size_t size, struct error *error)
{
    if (size == 0 || (!spool->spilled && append_to_buffer(spool, data, size)))
        return true;
    return (spool->spilled || spill(spool, error)) && append_to_file(spool, data, size, error);
}

static void dispose_buffer(struct blob *blob)
{
    memory_release(blob->size);
    blob_release(blob->owner);
}

static void dispose_file(struct blob *blob)
{
    spilled_bytes -= blob->size;
    blob_release(blob->owner);
}

struct blob *spool_take(struct spool *spool, struct error *error)
{
    struct blob *taken = NULL;
    if (spool->spilled) {
        struct blob *mapped = blob_from_fd(spool->fd, "the upload", error);
        if (mapped) {
            taken = blob_wrap(mapped->data, mapped->size, dispose_file, mapped, error);
            spool->size = 0;
        }
    } else if (spool->buffer) {
        send_on(spool, 0);
        taken = blob_wrap(spool->buffer->data, spool->size, dispose_buffer, spool->buffer, error);
        spool->buffer = NULL;
    } else {
        taken = blob_new(0, "an upload", error);
    }
    discard(spool);
    return taken;
}

void spool_close(struct spool *spool)
{
    transfer_end(spool->transfer);
    discard(spool);
}
