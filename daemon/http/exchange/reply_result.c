#include "http/exchange/reply_result.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "http/exchange/reply.h"
#include "http/exchange/response.h"

#define WINDOW_BYTES (4 * MIB)       /* what may wait for the reader before the operation does */
#define WHOLE_BYTES (32 * MIB)       /* a result known to be no larger is not streamed for size */
#define BLOCK_BYTES (512 * KIB)      /* sent at a time; stays in cache between copy and send */
#define REAL_OUTPUT_BYTES (64 * KIB) /* more than any file's head */
#define PATIENCE_SECONDS 1           /* after real output, before a slow result is streamed */
#define CHECK_SECONDS 0.05

struct reply_buffer {
    struct sink sink; /* first, so that a sink is its buffer */
    struct exchange *exchange;
    struct result_info info;
    double output_began;
    size_t block_bytes; /* of libmicrohttpd's buffer for a stream, which is counted in max-memory */
    enum account account;

    /* Under the exchange's lock. */
    pthread_cond_t room;
    struct blob *parts[REPLY_MAX_PARTS]; /* a ring */
    size_t first, count;
    size_t offset; /* into the first part */
    uint64_t written, sent;
    enum { RESULT_GROWING, RESULT_WHOLE, RESULT_BROKEN } state;
};

static void drop_first_part(struct reply_buffer *buffer)
{
    blob_release(buffer->parts[buffer->first]);
    buffer->first = (buffer->first + 1) % REPLY_MAX_PARTS;
    buffer->count--;
    buffer->offset = 0;
}

static size_t copy_parts(struct reply_buffer *buffer, char *block, size_t capacity)
{
    /* The last byte tells the client that all is well, so it waits until that is known. */
    if (buffer->state == RESULT_GROWING)
        capacity = MIN(capacity, buffer->info.size - 1 - buffer->sent);
    size_t filled = 0;
    while (buffer->count > 0 && filled < capacity) {
        const struct blob *part = buffer->parts[buffer->first];
        size_t size = MIN(part->size - buffer->offset, capacity - filled);
        memcpy(block + filled, (const char *)part->data + buffer->offset, size);
        filled += size;
        buffer->offset += size;
        if (buffer->offset == part->size)
            drop_first_part(buffer);
    }
    buffer->sent += filled;
    return filled;
}

static bool is_full(const struct reply_buffer *buffer)
{
    return buffer->count == REPLY_MAX_PARTS || buffer->written - buffer->sent >= WINDOW_BYTES;
}

/* On an HTTP thread. */
static ssize_t read_block(void *context, uint64_t position, char *block, size_t capacity)
{
    (void)position;
    struct reply_buffer *buffer = context;
    struct exchange *exchange = buffer->exchange;
    pthread_mutex_lock(&exchange->lock);
    ssize_t size = buffer->state == RESULT_BROKEN ? MHD_CONTENT_READER_END_WITH_ERROR
                                                  : (ssize_t)copy_parts(buffer, block, capacity);
    if (size > 0)
        client_allow(exchange->client, (uint64_t)size);
    else if (buffer->state == RESULT_WHOLE)
        size = MHD_CONTENT_READER_END_OF_STREAM;
    else if (buffer->state == RESULT_GROWING)
        exchange_suspend(exchange);
    if (size == (ssize_t)MHD_CONTENT_READER_END_OF_STREAM)
        client_set_unfinished(exchange->client, false);
    if (!is_full(buffer))
        pthread_cond_signal(&buffer->room);
    pthread_mutex_unlock(&exchange->lock);
    return size;
}

static bool respond(struct reply_buffer *buffer, struct MHD_Response *response, uint64_t size,
                    struct error *error)
{
    struct request *request = &buffer->exchange->request;
    const struct result_info *info = &buffer->info;
    for (int i = 0; i < RESULT_MAX_HEADERS; i++)
        if (info->headers[i].name)
            reply_header(request, info->headers[i].name, "%s", info->headers[i].value);
    reply_header(request, "Content-Disposition", "inline; filename=\"%s.%s\"",
                 request->route->operation->name, info->extension);

    struct phase phases[TASK_MAX_PHASES + 1];
    int count = task_phases(&request->task, phases);
    phases[count++] = (struct phase){ "total", clock_now() - buffer->exchange->started };
    reply_timing(request, phases, count);
    return reply_response(request, 200, info->content_type, response, size, error);
}

static bool respond_in_blocks(struct reply_buffer *buffer, struct error *error)
{
    _Static_assert(RESULT_SIZE_UNKNOWN == MHD_SIZE_UNKNOWN, "passed on as it is");
    bool sized = buffer->info.size != RESULT_SIZE_UNKNOWN;
    size_t block_bytes = MAX(MIN(buffer->info.size, MIN(BLOCK_BYTES, memory_limit() / 64)), 1);
    if (!memory_reserve_in(buffer->account, block_bytes, "a stream's buffer", error))
        return false;
    buffer->block_bytes = block_bytes;
    if (!sized && buffer->exchange->is_http_1_0 && !buffer->exchange->is_head)
        client_set_unfinished(buffer->exchange->client, true);
    struct MHD_Response *response =
        buffer->exchange->is_head && !sized
            ? response_of_unknown_size()
            : MHD_create_response_from_callback(buffer->info.size, block_bytes, read_block, buffer,
                                                NULL);
    return respond(buffer, response, 0, error);
}

static bool respond_whole(struct reply_buffer *buffer, struct error *error)
{
    buffer->info.size = buffer->written;
    /* Chunks can fill the connection's memory, and then a list of parts aborts the process. */
    if (request_header(&buffer->exchange->request, "Transfer-Encoding"))
        return respond_in_blocks(buffer, error);
    struct MHD_IoVec parts[REPLY_MAX_PARTS];
    for (size_t i = 0; i < buffer->count; i++)
        parts[i] = (struct MHD_IoVec){ buffer->parts[i]->data, buffer->parts[i]->size };
    return respond(buffer, MHD_create_response_from_iovec(parts, buffer->count, NULL, NULL),
                   buffer->written, error);
}

/* Until the headers leave, a failure can still be told in words. */
static bool should_stream(struct reply_buffer *buffer)
{
    if (buffer->count == REPLY_MAX_PARTS)
        return true;
    if (buffer->written < REAL_OUTPUT_BYTES || buffer->written == buffer->info.size)
        return false;
    if (!buffer->output_began)
        buffer->output_began = clock_now();
    return (is_full(buffer) && buffer->info.size > MIN(WHOLE_BYTES, memory_limit() / 16)) ||
           clock_now() - buffer->output_began > PATIENCE_SECONDS;
}

static bool begin_result(struct sink *sink, const struct result_info *info, struct error *error)
{
    (void)error;
    ((struct reply_buffer *)sink)->info = *info;
    return true;
}

static void unlock_with_news(struct exchange *exchange)
{
    if (exchange->published)
        exchange_unlock_and_resume(exchange);
    else
        pthread_mutex_unlock(&exchange->lock);
}

static bool write_result(struct sink *sink, struct blob *bytes, struct error *error)
{
    struct reply_buffer *buffer = (struct reply_buffer *)sink;
    struct exchange *exchange = buffer->exchange;
    bool wanted;
    pthread_mutex_lock(&exchange->lock);
    while ((wanted = task_check(&exchange->request.task, error)) && exchange->published &&
           is_full(buffer))
        clock_wait(&buffer->room, &exchange->lock, CHECK_SECONDS);
    if (wanted && bytes->size > 0) {
        buffer->parts[(buffer->first + buffer->count++) % REPLY_MAX_PARTS] = blob_retain(bytes);
        buffer->written += bytes->size;
    }
    unlock_with_news(exchange);
    blob_release(bytes);

    if (!wanted || exchange->published || !should_stream(buffer))
        return wanted;
    if (!respond_in_blocks(buffer, error))
        return false;
    exchange_publish(exchange);
    return true;
}

/* `error` is NULL if the operation succeeded. */
static void end_result(struct reply_buffer *buffer, const struct error *error)
{
    struct exchange *exchange = buffer->exchange;
    pthread_mutex_lock(&exchange->lock);
    buffer->state = error ? RESULT_BROKEN : RESULT_WHOLE;
    while (error && buffer->count > 0)
        drop_first_part(buffer);
    if (error && exchange->published)
        exchange->error = *error;
    unlock_with_news(exchange);
}

bool reply_result(struct request *request, struct error *error)
{
    struct exchange *exchange = exchange_of(request);
    struct reply_buffer *buffer = exchange->buffer = malloc(sizeof *buffer);
    if (!buffer)
        return fail_no_memory(error);
    *buffer = (struct reply_buffer){ .sink = { begin_result, write_result },
                                     .exchange = exchange,
                                     .account = memory_account(),
                                     .room = PTHREAD_COND_INITIALIZER };
    struct call call = { &request->args, &request->site->limits, &request->task, &buffer->sink };
    bool done = operation_run(request->route->operation, &call, error);
    exchange_give_up_place(exchange);
    end_result(buffer, done ? NULL : error);
    return done && (exchange->published || respond_whole(buffer, error));
}

void reply_buffer_free(struct reply_buffer *buffer)
{
    if (!buffer)
        return;
    while (buffer->count > 0)
        drop_first_part(buffer);
    memory_release_in(buffer->account, buffer->block_bytes);
    free(buffer);
}
