/* A piece is a range of a plan's units on one device. Its `step` function is written once for
 * every kind of device: it queues copies and kernels, then returns, and is called again when they
 * have finished. Between steps the worker serves other pieces and notices cancelling, so a step
 * should queue no more than about PIECE_SLICE_SECONDS of work.
 *
 * The first failure is kept in the piece and makes the calls after it do nothing, so a step needs
 * checks only before it reads or writes through a pointer itself. Memory lasts until the piece
 * ends. */
#pragma once

#include "base/blob.h"
#include "device/device.h"

#define PIECE_SLICE_SECONDS 0.01
#define PIECE_PRELOAD_BYTES (16 * MIB) /* about a millisecond of PCIe */
#define PIECE_MAX_HOLDINGS 168         /* each of a plan's inputs twice, and some more */

enum step {
    STEP_AGAIN, /* call again when the queued work has finished */
    STEP_DONE,  /* the output is whole when it has */
};

struct piece {
    uint64_t first, count; /* units */
    const void *recipe;
    struct blob *const *inputs;
    void *state;         /* the step function's own; starts zeroed */
    uint64_t tag;        /* goes to the task with the output */
    double progress;     /* 0 to 1, for a piece of many steps */
    double most_seconds; /* of this step's time slice, or INFINITY for the usual */
    bool ran_out;        /* the last step's slice ended before its work did */
    const struct device *device;
    struct error error; /* a step may set this itself */

    /* Private. */
    void *queue;
    struct allocator *allocator;
    enum fault fault;
    struct blob *output;
    struct block *holdings[PIECE_MAX_HOLDINGS];
    int holding_count;
    /* A piece that asks for more than its allowance is deferred, and begins again later. */
    size_t scratch_bytes, scratch_allowance;
};

static inline bool piece_failed(const struct piece *piece)
{
    return piece->error.status != STATUS_OK;
}

/* Uninitialised device memory. */
void *piece_scratch(struct piece *, size_t bytes);

/* A little uninitialised host memory that kernels can write, to be read in the next step. */
void *piece_mapped_buffer(struct piece *, size_t bytes);

/* An input in device memory, for work that is queued from now on. The copy is made once and serves
 * every piece while the blob lives. The plan must keep the blob alive. */
const void *piece_mirror(struct piece *, struct blob *input);

/* Sends the first bytes of an input whose others are still being written, if there is room. */
void piece_mirror_start(struct piece *, struct blob *input, size_t bytes);

/* Part of an input in device memory, for this piece alone. */
const void *piece_stage(struct piece *, const void *host, size_t bytes);

/* Queues a copy in any direction. Bytes that a mirror has are taken from there. */
void piece_copy(struct piece *, void *to, const void *from, size_t bytes);

/* Queues the copy of these bytes of device memory that becomes the piece's output. */
void piece_deliver(struct piece *, const void *from, size_t bytes);

/* The same for bytes that the step function has worked out itself. */
void piece_deliver_host(struct piece *, const void *from, size_t bytes);

/* Blocks until the queued work has finished. Only for timing a device: it stalls other streams. */
void piece_wait(struct piece *);

/* Queues a member of struct kernels: piece_launch(piece, saxpy, &args). */
#define piece_launch(piece, kernel, args) \
    (piece_failed(piece)                  \
         ? (void)0                        \
         : piece_check(piece, (piece)->device->kernels->kernel((piece)->queue, args)))

/* Keeps a device's error code, unless it is 0. */
void piece_check(struct piece *, int code);

/* Queues up to PIECE_PRELOAD_BYTES of these inputs' mirrors, and is true once all of them are on
 * their way. */
bool piece_preload(struct piece *, struct blob *const *inputs, int input_count);

/* The rest is for the worker. The queued work has finished, with this code. */
void piece_end_step(struct piece *, int code);

bool piece_is_deferred(const struct piece *);

/* Gives back the piece's memory, and its hold on its output. Its stream must be idle. */
void piece_end(struct piece *);
