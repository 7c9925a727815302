#include "http/result.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "http/clients.h"
#include "http/exchange.h"

#define WINDOW_BYTES (4 * MIB)       /* what may wait for the reader before the operation does */
#define WHOLE_BYTES (32 * MIB)       /* a result known to be no larger is not streamed for size */
#define BLOCK_BYTES (512 * KIB)      /* sent at a time; stays in cache between copy and send */
#define REAL_OUTPUT_BYTES (64 * KIB) /* more than any file's head */
#define PATIENCE_SECONDS 1           /* after real output, before a slow result is streamed */
#define CHECK_SECONDS 0.05

struct result {
    struct sink sink; /* first, so that a sink is its result */
    struct exchange *exchange;
    struct result_info info;
    double output_began;

    /* Under the exchange's lock. */
    pthread_cond_t room;
    struct blob *parts[REPLY_MAX_PARTS]; /* a ring */
    size_t first, count;
    size_t offset; /* into the first part */
    uint64_t written, sent;
    enum { RESULT_GROWING, RESULT_WHOLE, RESULT_BROKEN } state;
};

static void drop_first_part(struct result *result)
{
    blob_release(result->parts[result->first]);
    result->first = (result->first + 1) % REPLY_MAX_PARTS;
    result->count--;
    result->offset = 0;
}

static size_t copy_parts(struct result *result, char *block, size_t capacity)
{
    /* The last byte tells the client that all is well, so it waits until that is known. */
    if (result->state == RESULT_GROWING)
        capacity = MIN(capacity, result->info.size - 1 - result->sent);
    size_t filled = 0;
    while (result->count > 0 && filled < capacity) {
        const struct blob *part = result->parts[result->first];
        size_t size = MIN(part->size - result->offset, capacity - filled);
        memcpy(block + filled, (const char *)part->data + result->offset, size);
        filled += size;
        result->offset += size;
        if (result->offset == part->size)
            drop_first_part(result);
    }
    result->sent += filled;
    return filled;
}

static bool is_full(const struct result *result)
{
    return result->count == REPLY_MAX_PARTS || result->written - result->sent >= WINDOW_BYTES;
}

/* HTTP/1.0 ends a body by closing, so only a reset shows that one is cut short. */
static ssize_t abort_stream(const struct exchange *exchange)
{
    if (exchange->is_http_1_0) {
        struct sockaddr nowhere = { .sa_family = AF_UNSPEC };
        (void)connect(exchange_socket(exchange), &nowhere, sizeof nowhere);
    }
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

/* On an HTTP thread. */
static ssize_t read_block(void *context, uint64_t position, char *block, size_t capacity)
{
    (void)position;
    struct result *result = context;
    struct exchange *exchange = result->exchange;
    pthread_mutex_lock(&exchange->lock);
    ssize_t size = result->state == RESULT_BROKEN ? abort_stream(exchange)
                                                  : (ssize_t)copy_parts(result, block, capacity);
    if (size > 0)
        client_allow(exchange->client, (uint64_t)size);
    else if (result->state == RESULT_WHOLE)
        size = MHD_CONTENT_READER_END_OF_STREAM;
    else if (result->state == RESULT_GROWING)
        exchange_suspend(exchange);
    if (!is_full(result))
        pthread_cond_signal(&result->room);
    pthread_mutex_unlock(&exchange->lock);
    return size;
}

static bool respond(struct result *result, struct MHD_Response *response, uint64_t size,
                    struct error *error)
{
    struct request *request = &result->exchange->request;
    const struct result_info *info = &result->info;
    for (int i = 0; i < RESULT_MAX_HEADERS; i++)
        if (info->headers[i].name)
            reply_header(request, info->headers[i].name, "%s", info->headers[i].value);
    reply_header(request, "Content-Disposition", "inline; filename=\"%s.%s\"",
                 request->route->operation->name, info->extension);

    struct phase phases[TASK_MAX_PHASES + 1];
    int count = task_phases(&request->task, phases);
    phases[count++] = (struct phase){ "total", clock_now() - result->exchange->started };
    reply_timing(request, phases, count);
    return reply_response(request, 200, info->content_type, response, size, error);
}

static bool respond_in_blocks(struct result *result, struct error *error)
{
    _Static_assert(RESULT_SIZE_UNKNOWN == MHD_SIZE_UNKNOWN, "passed on as it is");
    struct MHD_Response *response =
        MHD_create_response_from_callback(result->info.size, BLOCK_BYTES, read_block, result, NULL);
    return respond(result, response, 0, error);
}

static bool respond_whole(struct result *result, struct error *error)
{
    result->info.size = result->written;
    /* Chunks can fill the connection's memory, and then a list of parts aborts the process. */
    if (request_header(&result->exchange->request, "Transfer-Encoding"))
        return respond_in_blocks(result, error);
    struct MHD_IoVec parts[REPLY_MAX_PARTS];
    for (size_t i = 0; i < result->count; i++)
        parts[i] = (struct MHD_IoVec){ result->parts[i]->data, result->parts[i]->size };
    return respond(result, MHD_create_response_from_iovec(parts, result->count, NULL, NULL),
                   result->written, error);
}

/* Until the headers leave, a failure can still be told in words. */
static bool should_stream(struct result *result)
{
    if (result->count == REPLY_MAX_PARTS)
        return true;
    if (result->written < REAL_OUTPUT_BYTES || result->written == result->info.size)
        return false;
    if (!result->output_began)
        result->output_began = clock_now();
    return (is_full(result) && result->info.size > MIN(WHOLE_BYTES, memory_limit() / 16)) ||
           clock_now() - result->output_began > PATIENCE_SECONDS;
}

static bool begin_result(struct sink *sink, const struct result_info *info, struct error *error)
{
    (void)error;
    ((struct result *)sink)->info = *info;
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
    struct result *result = (struct result *)sink;
    struct exchange *exchange = result->exchange;
    bool wanted;
    pthread_mutex_lock(&exchange->lock);
    while ((wanted = task_check(&exchange->request.task, error)) && exchange->published &&
           is_full(result))
        clock_wait(&result->room, &exchange->lock, CHECK_SECONDS);
    if (wanted && bytes->size > 0) {
        result->parts[(result->first + result->count++) % REPLY_MAX_PARTS] = blob_retain(bytes);
        result->written += bytes->size;
    }
    unlock_with_news(exchange);
    blob_release(bytes);

    if (!wanted || exchange->published || !should_stream(result))
        return wanted;
    if (!respond_in_blocks(result, error))
        return false;
    exchange_publish(exchange);
    return true;
}

/* `error` is NULL if the operation succeeded. */
static void end_result(struct result *result, const struct error *error)
{
    struct exchange *exchange = result->exchange;
    pthread_mutex_lock(&exchange->lock);
    result->state = error ? RESULT_BROKEN : RESULT_WHOLE;
    while (error && result->count > 0)
        drop_first_part(result);
    if (error && exchange->published)
        exchange->error = *error;
    unlock_with_news(exchange);
}

bool reply_result(struct request *request, struct error *error)
{
    struct exchange *exchange = exchange_of(request);
    struct result *result = exchange->result = malloc(sizeof *result);
    if (!result)
        return fail_no_memory(error);
    *result = (struct result){ .sink = { begin_result, write_result },
                               .exchange = exchange,
                               .room = PTHREAD_COND_INITIALIZER };
    struct call call = { &request->args, &request->site->limits, &request->task, &result->sink };
    bool done = operation_run(request->route->operation, &call, error);
    exchange_give_up_place(exchange);
    end_result(result, done ? NULL : error);
    return done && (exchange->published || respond_whole(result, error));
}

void result_free(struct result *result)
{
    while (result && result->count > 0)
        drop_first_part(result);
    free(result);
}
