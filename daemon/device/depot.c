#include "device/depot.h"

#include <stdlib.h>

#include "base/memory.h"

#define OUTPUT_LIMIT (256 * MIB) /* pinned memory cannot be swapped */
#define SMALLEST_BLOCK (4 * KIB)
#define LARGE_BLOCK (32 * MIB)

/* Few sizes, so that a spare one usually fits. */
static size_t block_size(size_t bytes)
{
    if (bytes > LARGE_BLOCK)
        return divide_up(bytes, LARGE_BLOCK) * LARGE_BLOCK;
    size_t size = SMALLEST_BLOCK;
    while (size < bytes)
        size *= 2;
    return size;
}

/* A spare block of this size, or of any if it is 0. */
static struct block *take_spare(struct shelf *shelf, size_t size)
{
    struct block *block;
    pthread_mutex_lock(&shelf->lock);
    LIST_FOREACH (block, &shelf->spare, link)
        if (size == 0 || block->size == size)
            break;
    if (block) {
        LIST_REMOVE(block, link);
        shelf->spare_bytes -= block->size;
        block->users = 1;
    }
    pthread_mutex_unlock(&shelf->lock);
    return block;
}

static void trim(struct shelf *shelf, uint64_t spare_bytes)
{
    for (struct block *block; shelf->spare_bytes > spare_bytes && (block = take_spare(shelf, 0));) {
        shelf->bytes -= block->size;
        shelf->free(block->data);
        free(block);
    }
}

static struct block *take_new(struct shelf *shelf, size_t size)
{
    trim(shelf, shelf->spare_limit);
    struct block *block = malloc(sizeof *block);
    void *data = block ? shelf->allocate(size) : NULL;
    if (!data) {
        free(block);
        return NULL;
    }
    *block = (struct block){ data, size, shelf, .users = 1 };
    shelf->bytes += size;
    return block;
}

void depot_give_back(struct block *block)
{
    if (--block->users > 0 || block->mirrored)
        return;
    struct shelf *shelf = block->shelf;
    pthread_mutex_lock(&shelf->lock);
    LIST_INSERT_HEAD(&shelf->spare, block, link);
    shelf->spare_bytes += block->size;
    pthread_mutex_unlock(&shelf->lock);
}

static void drop_mirrors(struct depot *depot, bool living_too)
{
    for (struct block *block = LIST_FIRST(&depot->mirrors), *next; block; block = next) {
        next = LIST_NEXT(block, link);
        if (block->users > 0 || (!living_too && blob_is_alive(block->mirrored)))
            continue;
        LIST_REMOVE(block, link);
        depot->mirrored_bytes -= block->size;
        blob_unwatch(block->mirrored);
        block->mirrored = NULL;
        block->users = 1;
        depot_give_back(block);
    }
}

struct block *depot_take(struct depot *depot, size_t bytes)
{
    size_t size = block_size(bytes);
    drop_mirrors(depot, false);
    struct block *block = take_spare(&depot->device, size);
    if (block || (block = take_new(&depot->device, size)))
        return block;
    drop_mirrors(depot, true);
    trim(&depot->device, 0);
    return take_new(&depot->device, size);
}

struct block *depot_take_host(struct depot *depot, size_t bytes)
{
    struct block *block = take_spare(&depot->host, block_size(bytes));
    return block ? block : take_new(&depot->host, block_size(bytes));
}

struct block *depot_take_output(struct depot *depot, size_t bytes)
{
    struct shelf *shelf = &depot->host;
    size_t size = block_size(bytes);
    uint64_t held = shelf->bytes - shelf->spare_bytes;
    struct block *block = take_spare(shelf, size);
    if (block || held + size > OUTPUT_LIMIT)
        return block;
    trim(shelf, OUTPUT_LIMIT - held - size);
    return take_new(shelf, size);
}

struct block *depot_find_mirror(struct depot *depot, const struct blob *blob)
{
    struct block *block;
    LIST_FOREACH (block, &depot->mirrors, link)
        if (block->mirrored == blob)
            break;
    if (block)
        block->users++;
    return block;
}

void depot_keep_mirror(struct depot *depot, struct block *block, struct blob *blob)
{
    blob_watch(blob);
    block->mirrored = blob;
    depot->mirrored_bytes += block->size;
    LIST_INSERT_HEAD(&depot->mirrors, block, link);
}

bool depot_is_crowded(const struct depot *depot)
{
    const struct shelf *shelf = &depot->device;
    return shelf->bytes - shelf->spare_bytes - depot->mirrored_bytes > depot->crowded_at;
}

void depot_tidy(struct depot *depot)
{
    drop_mirrors(depot, false);
    trim(&depot->device, depot->device.spare_limit);
}

void depot_init(struct depot *depot, const struct device *device)
{
    const struct device_ops *ops = device->ops;
    uint64_t memory = device->host_memory ? memory_limit() / 2 : device->info.memory_bytes;
    uint64_t spare_limit = MIN(memory / 8, device->host_memory ? 64 * MIB : 4 * GIB);
    *depot = (struct depot){
        { ops->allocate, ops->free, PTHREAD_MUTEX_INITIALIZER, .spare_limit = spare_limit },
        { ops->allocate_host, ops->free_host, PTHREAD_MUTEX_INITIALIZER,
          .spare_limit = OUTPUT_LIMIT },
        .crowded_at = memory / 2,
    };
}

void depot_destroy(struct depot *depot)
{
    drop_mirrors(depot, true);
    trim(&depot->device, 0);
    trim(&depot->host, 0);
}
