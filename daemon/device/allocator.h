/* A device's caching allocator. Allocating is slow and stalls a GPU, so blocks are kept for reuse;
 * and copies of inputs stay while their blobs live. Only the device's worker calls an allocator. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "base/blob.h"
#include "device/device.h"

struct block {
    void *data;
    size_t size;
    struct pool *pool;
    int users;
    LIST_ENTRY(block) link;

    /* For a mirror. */
    struct blob *mirrored; /* watched */
    size_t bytes_sent;
    void *sender; /* the queue that the last of them may still be in, or NULL */
};

/* Blocks of one kind of memory. */
struct pool {
    void *(*allocate)(size_t);
    void (*free)(void *);
    pthread_mutex_t lock; /* outputs come back on any thread */
    LIST_HEAD(, block) spare;
    _Atomic uint64_t bytes, spare_bytes;
    uint64_t spare_limit;
};

struct allocator {
    struct pool device, host;
    LIST_HEAD(, block) mirrors; /* the most recently used first */
    uint64_t mirrored_bytes, mirror_limit, crowded_at;
    _Atomic uint64_t wanted_uploads; /* sizes, which are powers of two, or-ed together */
};

void allocator_init(struct allocator *, const struct device *);
void allocator_destroy(struct allocator *);

/* What a block of that many bytes takes. */
size_t allocator_block_size(size_t bytes);

/* Each is NULL when memory has run out. */
struct block *allocator_take(struct allocator *, size_t bytes);
struct block *allocator_take_host(struct allocator *, size_t bytes);

/* Host memory for an output, or NULL if slow readers already hold too much of it. */
struct block *allocator_take_output(struct allocator *, size_t bytes);

/* For any thread: a spare host block, or NULL. In that case allocator_restock makes one for the
 * next time. At most 64 MiB. */
struct block *allocator_take_upload(struct allocator *, size_t bytes);
void allocator_restock(struct allocator *);

/* Takes over a host block. */
struct blob *allocator_wrap(struct block *, size_t bytes, struct error *);

/* The block that holds a copy of the blob, or a part of one, or NULL if there is none yet. */
struct block *allocator_find_mirror(struct allocator *, const struct blob *);
void allocator_keep_mirror(struct allocator *, struct block *, struct blob *);

/* The living blob whose mirror has been sent the byte at this address, or NULL. */
struct blob *allocator_mirrored_at(const struct allocator *, const void *host);

/* Any thread may release a host block. */
void allocator_release(struct block *);

/* Whether pieces already under way should finish before a large one begins. */
bool allocator_is_crowded(const struct allocator *);

/* Frees what is unlikely to be used again. */
void allocator_tidy(struct allocator *);
