#include "device/piece.h"

#include <assert.h>

#include "device/allocator.h"

void piece_check(struct piece *piece, int code)
{
    if (code == 0 || piece->error.status == STATUS_DEVICE)
        return;
    const char *text;
    piece->fault = piece->device->ops->explain(code, &text);
    enum status status = piece->fault == FAULT_NO_MEMORY ? STATUS_BUSY
                         : piece->fault == FAULT_REQUEST ? STATUS_SYSTEM
                                                         : STATUS_DEVICE;
    error_set(&piece->error, status, "%s", text);
}

static void *hold(struct piece *piece, struct block *block, size_t bytes)
{
    if (!block)
        return fail_null(&piece->error, STATUS_BUSY, "%s is out of memory: it needed %.1f MiB more",
                         piece->device->info.id, (double)bytes / MIB);
    assert(piece->holding_count < PIECE_MAX_HOLDINGS);
    piece->holdings[piece->holding_count++] = block;
    return block->data;
}

void *piece_scratch(struct piece *piece, size_t bytes)
{
    if (!piece_failed(piece) && (piece->scratch_bytes += bytes) > piece->scratch_allowance)
        error_set(&piece->error, STATUS_CANCELLED, "deferred");
    return piece_failed(piece) ? NULL : hold(piece, allocator_take(piece->allocator, bytes), bytes);
}

bool piece_is_deferred(const struct piece *piece)
{
    return piece->scratch_bytes > piece->scratch_allowance &&
           piece->error.status == STATUS_CANCELLED;
}

void *piece_mapped_buffer(struct piece *piece, size_t bytes)
{
    return piece_failed(piece) ? NULL
                               : hold(piece, allocator_take_host(piece->allocator, bytes), bytes);
}

static void copy(struct piece *piece, void *to, const void *from, size_t bytes)
{
    if (!piece_failed(piece) && bytes > 0)
        piece_check(piece, piece->device->ops->copy(piece->queue, to, from, bytes));
}

void piece_wait(struct piece *piece)
{
    if (!piece_failed(piece))
        piece_check(piece, piece->device->ops->wait(piece->queue));
}

const void *piece_stage(struct piece *piece, const void *host, size_t bytes)
{
    if (piece->device->host_memory)
        return host;
    void *staged = piece_scratch(piece, bytes);
    piece_copy(piece, staged, host, bytes);
    return staged;
}

/* The piece's hold on the input's mirror, which may be new and empty. */
static struct block *hold_mirror(struct piece *piece, struct blob *input)
{
    for (int i = 0; i < piece->holding_count; i++)
        if (piece->holdings[i]->mirrored == input)
            return piece->holdings[i];
    struct block *mirror = allocator_find_mirror(piece->allocator, input);
    if (!mirror && (mirror = allocator_take(piece->allocator, input->size)))
        allocator_keep_mirror(piece->allocator, mirror, input);
    return hold(piece, mirror, input->size) ? mirror : NULL;
}

/* So that what the piece queues next finds all `bytes_sent` in place. */
static void follow_sender(struct piece *piece, const struct block *mirror)
{
    if (mirror->sender && mirror->sender != piece->queue)
        piece_check(piece, piece->device->ops->follow(piece->queue, mirror->sender));
}

void piece_copy(struct piece *piece, void *to, const void *from, size_t bytes)
{
    struct blob *source =
        piece_failed(piece) ? NULL : allocator_mirrored_at(piece->allocator, from);
    struct block *mirror = source ? hold_mirror(piece, source) : NULL;
    size_t there = 0;
    if (mirror) {
        size_t offset = (const char *)from - (const char *)source->data;
        there = MIN(mirror->bytes_sent - offset, bytes);
        follow_sender(piece, mirror);
        copy(piece, to, (char *)mirror->data + offset, there);
    }
    copy(piece, (char *)to + there, (const char *)from + there, bytes - there);
}

/* Sends up to `most` of the bytes that the mirror lacks, and returns how many.
 *
 * Any piece may send the next part. A sender holds the mirror and the input until its stream is
 * idle, even if it is cancelled, and a part of a mirror is kept for the next piece. */
static size_t upload(struct piece *piece, struct block *mirror, size_t most)
{
    follow_sender(piece, mirror);
    size_t start = mirror->bytes_sent, bytes = MIN(mirror->mirrored->size - start, most);
    if (bytes == 0)
        return 0;
    piece_copy(piece, (char *)mirror->data + start, (char *)mirror->mirrored->data + start, bytes);
    if (!piece_failed(piece))
        piece_check(piece, piece->device->ops->mark(piece->queue));
    if (piece_failed(piece))
        return 0;
    mirror->bytes_sent += bytes;
    mirror->sender = piece->queue;
    return bytes;
}

const void *piece_mirror(struct piece *piece, struct blob *input)
{
    if (piece_failed(piece) || !input)
        return NULL;
    if (piece->device->host_memory)
        return input->data;
    struct block *mirror = hold_mirror(piece, input);
    if (!mirror)
        return NULL;
    upload(piece, mirror, SIZE_MAX);
    return piece_failed(piece) ? NULL : mirror->data;
}

void piece_mirror_start(struct piece *piece, struct blob *input, size_t bytes)
{
    struct block *mirror = hold_mirror(piece, input);
    if (mirror)
        upload(piece, mirror, bytes - MIN(mirror->bytes_sent, bytes));
    else
        piece->error.status = STATUS_OK;
}

bool piece_preload(struct piece *piece, struct blob *const *inputs, int input_count)
{
    size_t allowance = PIECE_PRELOAD_BYTES;
    for (int i = 0; i < input_count && !piece->device->host_memory; i++) {
        struct blob *input = inputs[i];
        if (!input)
            continue;
        struct block *mirror = hold_mirror(piece, input);
        if (mirror)
            allowance -= upload(piece, mirror, allowance);
        if (!mirror || piece_failed(piece) || mirror->bytes_sent < input->size)
            return false;
    }
    return true;
}

void piece_end_step(struct piece *piece, int code)
{
    piece_check(piece, code);
    for (int i = 0; i < piece->holding_count; i++) {
        struct block *block = piece->holdings[i];
        if (!block->mirrored || block->sender != piece->queue)
            continue;
        block->sender = NULL;
        if (code != 0)
            block->bytes_sent = 0;
    }
}

void piece_deliver(struct piece *piece, const void *from, size_t bytes)
{
    if (piece_failed(piece))
        return;
    struct block *block =
        piece->device->host_memory ? NULL : allocator_take_output(piece->allocator, bytes);
    piece->output = block ? allocator_wrap(block, bytes, &piece->error)
                          : blob_new(bytes, "part of the result", &piece->error);
    if (piece->output)
        copy(piece, piece->output->data, from, bytes);
}

void piece_deliver_host(struct piece *piece, const void *from, size_t bytes)
{
    if (!piece_failed(piece))
        piece->output = blob_copy(from, bytes, &piece->error);
}

void piece_end(struct piece *piece)
{
    while (piece->holding_count)
        allocator_release(piece->holdings[--piece->holding_count]);
    blob_release(piece->output);
    piece->output = NULL;
}
