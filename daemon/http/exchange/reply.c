#include "http/exchange/reply.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

#include "base/json.h"
#include "http/exchange/response.h"

#define RETRY_SECONDS "1"

static const unsigned http_statuses[] = {
    [STATUS_OK] = 500,        [STATUS_INVALID] = 400, [STATUS_NOT_FOUND] = 404,
    [STATUS_TOO_LARGE] = 413, [STATUS_LIMIT] = 422,   [STATUS_BUSY] = 503,
    [STATUS_CANCELLED] = 503, [STATUS_SYSTEM] = 500,  [STATUS_DEVICE] = 500,
};

void reply_header(struct request *request, const char *name, const char *format, ...)
{
    struct reply *reply = &exchange_of(request)->reply;
    assert(reply->header_count < REPLY_MAX_HEADERS);
    reply->headers[reply->header_count].name = name;
    va_list values;
    va_start(values, format);
    vsnprintf(reply->headers[reply->header_count++].value, sizeof reply->headers->value, format,
              values);
    va_end(values);
}

void reply_timing(struct request *request, const struct phase *phases, int count)
{
    char text[sizeof exchange_of(request)->reply.headers->value] = "";
    for (size_t i = 0, used = 0; i < (size_t)count; i++, used = strlen(text))
        snprintf(text + used, sizeof text - used, "%s%s;dur=%.3f", i ? ", " : "", phases[i].name,
                 phases[i].seconds * 1e3);
    if (count)
        reply_header(request, "Server-Timing", "%s", text);
}

bool reply_response(struct request *request, unsigned status, const char *content_type,
                    struct MHD_Response *response, uint64_t size, struct error *error)
{
    struct reply *reply = &exchange_of(request)->reply;
    if (!response)
        return fail_no_memory(error);
    reply->status = status;
    reply->response = response;
    reply->size = size;
    bool added = !content_type || MHD_add_response_header(response, "Content-Type", content_type);
    for (int i = 0; added && i < reply->header_count; i++)
        added = MHD_add_response_header(response, reply->headers[i].name, reply->headers[i].value);
    return added || fail_no_memory(error);
}

bool reply_empty(struct request *request, unsigned status, struct error *error)
{
    return reply_response(request, status, NULL,
                          MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT), 0,
                          error);
}

static ssize_t read_nothing(void *context, uint64_t position, char *block, size_t capacity)
{
    (void)context, (void)position, (void)block, (void)capacity;
    return MHD_CONTENT_READER_END_OF_STREAM;
}

/* libmicrohttpd 0.9 leaves out both Content-Length and the last chunk only where it is to close the
 * connection. */
struct MHD_Response *response_of_unknown_size(void)
{
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 1, read_nothing, NULL, NULL);
    if (response)
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return response;
}

bool reply_not_modified(struct request *request, struct error *error)
{
    return reply_response(request, 304, NULL, response_of_unknown_size(), 0, error);
}

static void release_blob(void *blob)
{
    blob_release(blob);
}

bool reply_blob(struct request *request, unsigned status, const char *content_type,
                struct blob *body, struct error *error)
{
    if (!body)
        return false;
    size_t size = body->size;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        size, body->data, release_blob, body);
    if (!response)
        blob_release(body);
    return reply_response(request, status, content_type, response, size, error);
}

bool reply_constant(struct request *request, const char *content_type, const void *data,
                    size_t size, struct error *error)
{
    reply_header(request, "Cache-Control", "no-cache");
    return reply_blob(request, 200, content_type, blob_wrap((void *)data, size, NULL, NULL, error),
                      error);
}

/* Written without a blob, because it may have to say that max-memory is used up. */
static size_t write_problem(char *text, size_t capacity, unsigned status, const char *detail)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_string(&json, "type", "about:blank");
    json_string(&json, "title", MHD_get_reason_phrase_for(status));
    json_integer(&json, "status", status);
    json_string(&json, "detail", detail);
    json_object_end(&json);
    const unsigned char *written = (const unsigned char *)"{}";
    size_t size = 2;
    if (!json.failed)
        yajl_gen_get_buf(json.generator, &written, &size);
    snprintf(text, capacity, "%.*s\n", (int)size, written);
    if (json.generator)
        yajl_gen_free(json.generator);
    return strlen(text);
}

#define PROBLEM_BYTES (4 * KIB) /* an error's message with every byte escaped */

bool reply_problem(struct request *request, unsigned status, const char *detail,
                   struct error *error)
{
    char text[PROBLEM_BYTES];
    size_t size = write_problem(text, sizeof text, status, detail);
    error_set(&exchange_of(request)->error, STATUS_INVALID, "%s", detail);
    if (status == 503)
        reply_header(request, "Retry-After", RETRY_SECONDS);
    return reply_response(request, status, CONTENT_PROBLEM,
                          MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY), size,
                          error);
}

static void forget_reply(struct reply *reply)
{
    if (reply->response)
        MHD_destroy_response(reply->response);
    reply->response = NULL;
    reply->header_count = 0;
}

void reply_error(struct request *request, const struct error *error)
{
    struct exchange *exchange = exchange_of(request);
    struct error no_memory;
    forget_reply(&exchange->reply);
    if (!reply_problem(request, http_statuses[error->status], error->message, &no_memory))
        forget_reply(&exchange->reply);
    exchange->error = *error;
}

unsigned reply_error_on_socket(int fd, const struct error *error)
{
    unsigned status = http_statuses[error->status];
    char problem[PROBLEM_BYTES], message[PROBLEM_BYTES + 256];
    size_t size = write_problem(problem, sizeof problem, status, error->message);
    snprintf(message, sizeof message,
             "HTTP/1.1 %u %s\r\nConnection: close\r\n%sContent-Type: " CONTENT_PROBLEM
             "\r\nContent-Length: %zu\r\n\r\n%s",
             status, MHD_get_reason_phrase_for(status),
             status == 503 ? "Retry-After: " RETRY_SECONDS "\r\n" : "", size, problem);
    send(fd, message, strlen(message), MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR);
    return status;
}
