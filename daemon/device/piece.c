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
    if (!block) {
        error_set(&piece->error, STATUS_BUSY, "%s is out of memory: it needed %.1f MiB more",
                  piece->device->info.id, (double)bytes / MIB);
        return NULL;
    }
    assert(piece->holding_count < PIECE_MAX_HOLDINGS);
    piece->holdings[piece->holding_count++] = block;
    return block->data;
}

void *piece_scratch(struct piece *piece, size_t bytes)
{
    return piece_failed(piece) ? NULL : hold(piece, allocator_take(piece->allocator, bytes), bytes);
}

void *piece_mapped_buffer(struct piece *piece, size_t bytes)
{
    return piece_failed(piece) ? NULL
                               : hold(piece, allocator_take_host(piece->allocator, bytes), bytes);
}

void piece_copy(struct piece *piece, void *to, const void *from, size_t bytes)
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
    void *copy = piece_scratch(piece, bytes);
    piece_copy(piece, copy, host, bytes);
    return copy;
}

const void *piece_mirror(struct piece *piece, struct blob *input)
{
    if (piece_failed(piece) || !input)
        return NULL;
    if (piece->device->host_memory)
        return input->data;
    struct block *mirror = allocator_find_mirror(piece->allocator, input);
    if (mirror)
        return hold(piece, mirror, input->size);
    const void *copy = piece_stage(piece, input->data, input->size);
    piece_wait(piece); /* other streams may use it next */
    if (!piece_failed(piece))
        allocator_keep_mirror(piece->allocator, piece->holdings[piece->holding_count - 1], input);
    return copy;
}

static void dispose_output(struct blob *output)
{
    allocator_release(output->owner);
}

void piece_deliver(struct piece *piece, const void *from, size_t bytes)
{
    if (piece_failed(piece))
        return;
    struct block *block =
        piece->device->host_memory ? NULL : allocator_take_output(piece->allocator, bytes);
    piece->output = block ? blob_wrap(block->data, bytes, dispose_output, block, &piece->error)
                          : blob_new(bytes, "part of the result", &piece->error);
    if (piece->output)
        piece_copy(piece, piece->output->data, from, bytes);
}

void piece_end(struct piece *piece)
{
    while (piece->holding_count)
        allocator_release(piece->holdings[--piece->holding_count]);
    blob_release(piece->output);
    piece->output = NULL;
}
