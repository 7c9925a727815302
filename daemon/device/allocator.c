#include "device/allocator.h"

#include <stdlib.h>

#include "base/memory.h"

#define OUTPUT_LIMIT (256 * MIB) /* pinned memory cannot be swapped */
#define SMALLEST_BLOCK (4 * KIB)
#define LARGE_BLOCK (32 * MIB)

/* Few sizes, so that a spare one usually fits. */
size_t allocator_block_size(size_t bytes)
{
    if (bytes > LARGE_BLOCK)
        return divide_up(bytes, LARGE_BLOCK) * LARGE_BLOCK;
    size_t size = SMALLEST_BLOCK;
    while (size < bytes)
        size *= 2;
    return size;
}

/* A spare block of this size, or of any if it is 0. */
static struct block *take_spare(struct pool *pool, size_t size)
{
    struct block *block;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH (block, &pool->spare, link)
        if (size == 0 || block->size == size)
            break;
    if (block) {
        LIST_REMOVE(block, link);
        pool->spare_bytes -= block->size;
        block->users = 1;
    }
    pthread_mutex_unlock(&pool->lock);
    return block;
}

static void trim(struct pool *pool, uint64_t spare_bytes)
{
    for (struct block *block; pool->spare_bytes > spare_bytes && (block = take_spare(pool, 0));) {
        pool->bytes -= block->size;
        pool->free(block->data);
        free(block);
    }
}

static struct block *take_new(struct pool *pool, size_t size)
{
    trim(pool, pool->spare_limit);
    struct block *block = malloc(sizeof *block);
    void *data = block ? pool->allocate(size) : NULL;
    if (!data) {
        free(block);
        return NULL;
    }
    *block = (struct block){ data, size, pool, .users = 1 };
    pool->bytes += size;
    return block;
}

void allocator_release(struct block *block)
{
    if (--block->users > 0 || block->mirrored)
        return;
    struct pool *pool = block->pool;
    pthread_mutex_lock(&pool->lock);
    LIST_INSERT_HEAD(&pool->spare, block, link);
    pool->spare_bytes += block->size;
    pthread_mutex_unlock(&pool->lock);
}

static void drop_mirror(struct allocator *allocator, struct block *block)
{
    LIST_REMOVE(block, link);
    allocator->mirrored_bytes -= block->size;
    blob_unwatch(block->mirrored);
    block->mirrored = NULL;
    block->users = 1;
    allocator_release(block);
}

/* Of those not in use, keeps only the living ones among the most recent `kept_bytes`. */
static void drop_mirrors(struct allocator *allocator, uint64_t kept_bytes)
{
    uint64_t bytes = 0;
    for (struct block *block = LIST_FIRST(&allocator->mirrors), *next; block; block = next) {
        next = LIST_NEXT(block, link);
        if (block->users == 0 &&
            (!blob_is_alive(block->mirrored) || bytes + block->size > kept_bytes))
            drop_mirror(allocator, block);
        else
            bytes += block->size;
    }
}

struct block *allocator_take(struct allocator *allocator, size_t bytes)
{
    size_t size = allocator_block_size(bytes);
    drop_mirrors(allocator, allocator->mirror_limit - MIN(size, allocator->mirror_limit));
    struct block *block = take_spare(&allocator->device, size);
    if (block || (block = take_new(&allocator->device, size)))
        return block;
    drop_mirrors(allocator, 0);
    trim(&allocator->device, 0);
    return take_new(&allocator->device, size);
}

struct block *allocator_take_host(struct allocator *allocator, size_t bytes)
{
    struct block *block = take_spare(&allocator->host, allocator_block_size(bytes));
    return block ? block : take_new(&allocator->host, allocator_block_size(bytes));
}

static struct block *take_new_host(struct pool *pool, size_t size)
{
    uint64_t held = pool->bytes - pool->spare_bytes;
    if (held + size > OUTPUT_LIMIT)
        return NULL;
    trim(pool, OUTPUT_LIMIT - held - size);
    return take_new(pool, size);
}

struct block *allocator_take_output(struct allocator *allocator, size_t bytes)
{
    struct block *block = take_spare(&allocator->host, allocator_block_size(bytes));
    return block ? block : take_new_host(&allocator->host, allocator_block_size(bytes));
}

struct block *allocator_take_upload(struct allocator *allocator, size_t bytes)
{
    struct pool *pool = &allocator->host;
    size_t size = allocator_block_size(bytes);
    /* Slow senders must leave some for outputs. */
    if (size > 2 * LARGE_BLOCK || pool->bytes + size > pool->spare_bytes + OUTPUT_LIMIT / 2)
        return NULL;
    struct block *block = take_spare(pool, size);
    if (!block)
        allocator->wanted_uploads |= size;
    return block;
}

void allocator_restock(struct allocator *allocator)
{
    for (uint64_t sizes = atomic_exchange(&allocator->wanted_uploads, 0); sizes;
         sizes &= sizes - 1) {
        struct block *block = take_new_host(&allocator->host, sizes & -sizes);
        if (block)
            allocator_release(block);
    }
}

static void dispose_block(struct blob *blob)
{
    allocator_release(blob->owner);
}

struct blob *allocator_wrap(struct block *block, size_t bytes, struct error *error)
{
    return blob_wrap(block->data, bytes, dispose_block, block, error);
}

struct block *allocator_find_mirror(struct allocator *allocator, const struct blob *blob)
{
    struct block *block;
    LIST_FOREACH (block, &allocator->mirrors, link)
        if (block->mirrored == blob)
            break;
    if (block) {
        block->users++;
        LIST_REMOVE(block, link);
        LIST_INSERT_HEAD(&allocator->mirrors, block, link);
    }
    return block;
}

struct blob *allocator_mirrored_at(const struct allocator *allocator, const void *host)
{
    const struct block *block;
    LIST_FOREACH (block, &allocator->mirrors, link)
        if ((uintptr_t)host - (uintptr_t)block->mirrored->data < block->bytes_sent &&
            blob_is_alive(block->mirrored))
            return block->mirrored;
    return NULL;
}

void allocator_keep_mirror(struct allocator *allocator, struct block *block, struct blob *blob)
{
    blob_watch(blob);
    block->mirrored = blob;
    block->bytes_sent = 0;
    block->sender = NULL;
    allocator->mirrored_bytes += block->size;
    LIST_INSERT_HEAD(&allocator->mirrors, block, link);
}

bool allocator_is_crowded(const struct allocator *allocator)
{
    const struct pool *pool = &allocator->device;
    return pool->bytes - pool->spare_bytes - allocator->mirrored_bytes > allocator->crowded_at;
}

void allocator_tidy(struct allocator *allocator)
{
    drop_mirrors(allocator, allocator->mirror_limit);
    trim(&allocator->device, allocator->device.spare_limit);
}

void allocator_init(struct allocator *allocator, const struct device *device)
{
    const struct device_ops *ops = device->ops;
    uint64_t memory = device->host_memory ? memory_limit() / 2 : device->info.memory_bytes;
    uint64_t spare_limit = MIN(memory / 8, device->host_memory ? 64 * MIB : 4 * GIB);
    *allocator = (struct allocator){
        { ops->allocate, ops->free, PTHREAD_MUTEX_INITIALIZER, .spare_limit = spare_limit },
        { ops->allocate_host, ops->free_host, PTHREAD_MUTEX_INITIALIZER,
          .spare_limit = OUTPUT_LIMIT },
        .mirror_limit = memory / 4 * 3, /* cuBLAS and other programs cannot evict them */
        .crowded_at = memory / 2,
    };
}

void allocator_destroy(struct allocator *allocator)
{
    drop_mirrors(allocator, 0);
    trim(&allocator->device, 0);
    trim(&allocator->host, 0);
}
