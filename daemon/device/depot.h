/* A device's memory. Allocating is slow and stalls a GPU, so blocks are kept for reuse; and copies
 * of inputs stay while their blobs live. Only the device's worker calls a depot. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "base/blob.h"
#include "device/device.h"

struct block {
    void *data;
    size_t size;
    struct shelf *shelf;
    struct blob *mirrored; /* watched */
    int users;
    LIST_ENTRY(block) link;
};

/* Blocks of one kind of memory. */
struct shelf {
    void *(*allocate)(size_t);
    void (*free)(void *);
    pthread_mutex_t lock; /* outputs come back on any thread */
    LIST_HEAD(, block) spare;
    _Atomic uint64_t bytes, spare_bytes;
    uint64_t spare_limit;
};

struct depot {
    struct shelf device, host;
    LIST_HEAD(, block) mirrors;
    uint64_t mirrored_bytes, crowded_at;
};

void depot_init(struct depot *, const struct device *);
void depot_destroy(struct depot *);

/* Each is NULL when memory has run out. */
struct block *depot_take(struct depot *, size_t bytes);
struct block *depot_take_host(struct depot *, size_t bytes);

/* Host memory for an output, or NULL if slow readers already hold too much of it. */
struct block *depot_take_output(struct depot *, size_t bytes);

/* The block that holds a copy of the blob, or NULL if there is none yet. */
struct block *depot_find_mirror(struct depot *, const struct blob *);
void depot_keep_mirror(struct depot *, struct block *, struct blob *);

/* Any thread may give back a host block. */
void depot_give_back(struct block *);

/* Whether pieces already under way should finish before another begins. */
bool depot_is_crowded(const struct depot *);

/* Frees what is unlikely to be used again. */
void depot_tidy(struct depot *);
