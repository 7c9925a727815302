#include "http/dispatch/dispatch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "http/body/body.h"
#include "http/connection/clients.h"
#include "http/dispatch/admit.h"
#include "http/dispatch/guard.h"
#include "http/dispatch/record.h"
#include "http/dispatch/target.h"
#include "http/exchange/reply_result.h"
#include "http/exchange/response.h"
#include "jobs/jobs.h"

void *exchange_open(void *context, const char *target, struct MHD_Connection *connection)
{
    struct server *server = context;
    struct client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    struct exchange *exchange = client ? malloc(sizeof *exchange) : NULL;
    if (!exchange)
        return NULL;
    *exchange = (struct exchange){
        .request.site = server->site,
        .server = server,
        .connection = connection,
        .client = client,
        .holders = 1,
        .target = strdup(target),
        .method = "-",
        .started = clock_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return exchange;
}

static void release(struct exchange *exchange)
{
    if (--exchange->holders > 0)
        return;
    exchange_give_up_place(exchange);
    if (exchange->reply.response)
        MHD_destroy_response(exchange->reply.response);
    reply_buffer_free(exchange->buffer);
    body_close(exchange->body);
    args_free(&exchange->request.args);
    if (exchange->is_awaited_by_jobs)
        jobs_count_request(exchange->server->site->jobs, -1);
    free(exchange->target);
    free(exchange->path);
    free(exchange);
}

/* The setting becomes a parameter, so that it is part of a job's record and of a tile's ETag. */
static bool add_default_precision(struct request *request, struct error *error)
{
    const char *name = "default-precision";
    const struct operation *operation = request->route->operation;
    bool draws = operation && !operation->restates_args && params_find(operation->params, name);
    return !request->site->is_fast_by_default || !draws || args_find(&request->args, name) ||
           args_add(&request->args, name, "fast", error);
}

static void handle(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    struct error error;
    bool parsed =
        !exchange->body || (body_finish(exchange->body, &request->task, &error) &&
                            params_check_names(request->route->params, &request->args, &error));
    if (parsed && add_default_precision(request, &error) && request->route->handle(request, &error))
        return;
    if (error.status == STATUS_CANCELLED && exchange->server->draining)
        error_set(&error, STATUS_BUSY, "the server is stopping");
    if (!exchange->published)
        reply_error(request, &error);
}

static void work(void *context)
{
    struct exchange *exchange = context;
    memory_set_account(priority_account(exchange->request.task.priority));
    handle(exchange);
    exchange_give_up_place(exchange);
    args_free(&exchange->request.args); /* so that a slow reader holds no upload */
    if (!exchange->published)
        exchange_publish(exchange);
    release(exchange);
}

/* Whether the connection is now suspended. If not, the reply is made. */
static bool dispatch(struct exchange *exchange)
{
    if (exchange->request.route->pace == PACE_INSTANT) {
        handle(exchange);
        return false;
    }
    struct error error;
    client_bind(exchange->client, &exchange->request.task);
    exchange->holders++;
    exchange_suspend(exchange);
    bool is_public = exchange->request.task.priority == PRIORITY_PUBLIC;
    if (!threads_run(&exchange->server->threads, work, exchange, is_public, &error)) {
        exchange->holders--;
        reply_error(&exchange->request, &error);
        exchange_publish(exchange);
    }
    return true;
}

/* A page of another origin sees only the headers that are named to it. */
static void expose_headers(const struct reply *reply)
{
    char names[1024] = "Mandeld-Render, Server-Timing, Location, Retry-After, ETag, Content-Range, "
                       "Content-Disposition";
    for (int i = 0; i < reply->header_count; i++) {
        size_t used = strlen(names);
        if (!strstr(names, reply->headers[i].name))
            snprintf(names + used, sizeof names - used, ", %s", reply->headers[i].name);
    }
    MHD_add_response_header(reply->response, "Access-Control-Expose-Headers", names);
}

static void add_common_headers(struct exchange *exchange)
{
    struct MHD_Response *response = exchange->reply.response;
    const struct site *site = exchange->request.site;
    const char *origin = request_header(&exchange->request, "Origin");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (exchange->server->draining)
        MHD_add_response_header(response, "Connection", "close");
    if (site->cors_origins)
        MHD_add_response_header(response, "Vary", "Origin");
    if (guard_shares_with(site, origin)) {
        MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
        MHD_add_response_header(response, "Timing-Allow-Origin", origin);
        expose_headers(&exchange->reply);
    }
}

static enum MHD_Result send_reply(struct exchange *exchange)
{
    const struct reply *reply = &exchange->reply;
    pthread_mutex_lock(&exchange->lock);
    bool abandoned = exchange->error.status == STATUS_CANCELLED;
    pthread_mutex_unlock(&exchange->lock);
    if (!reply->response || abandoned)
        return MHD_NO;
    add_common_headers(exchange);
    client_pause(exchange->client);
    client_await_reading(exchange->client, reply->size);
    exchange->stage = STAGE_REPLY;
    return MHD_queue_response(exchange->connection, reply->status, reply->response);
}

static bool begin(struct exchange *exchange, const char *path, const char *method,
                  struct error *error)
{
    const char *length = request_header(&exchange->request, "Content-Length");
    exchange->body_is_due = (length && strcmp(length, "0") != 0) ||
                            request_header(&exchange->request, "Transfer-Encoding");
    snprintf(exchange->method, sizeof exchange->method, "%s", method);
    exchange->stage = STAGE_BODY;
    exchange->server->exchanges++;
    client_pause(exchange->client);
    client_allow(exchange->client, 0);
    exchange->is_head = strcmp(method, "HEAD") == 0;
    path += target_path_start(path);
    exchange->path = strdup(*path ? path : "/");
    return exchange->target && exchange->path ? admit(exchange, error) : fail_no_memory(error);
}

/* libmicrohttpd cannot reply in mid-upload, and the rest of a refused one may never end. */
static enum MHD_Result receive(struct exchange *exchange, const char *data, size_t size)
{
    client_allow(exchange->client, size);
    if (exchange->body && task_check(&exchange->request.task, &exchange->error) &&
        body_feed(exchange->body, data, size, &exchange->error))
        return MHD_YES;
    exchange->reply.status = reply_error_on_socket(exchange_socket(exchange), &exchange->error);
    exchange->stage = STAGE_REPLY;
    return MHD_NO;
}

enum MHD_Result exchange_advance(void *server, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *data,
                                 size_t *size, void **context)
{
    (void)server, (void)connection;
    struct exchange *exchange = *context;
    struct error error;
    if (!exchange)
        return MHD_NO;
    if (exchange->stage == STAGE_HEAD) {
        exchange->is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
        bool admitted = begin(exchange, path, method, &error);
        if (!admitted)
            reply_error(&exchange->request, &error);
        if (!exchange->reply.response)
            return admitted ? MHD_YES : MHD_NO;
        /* Replying now would end keep-alive. That is worth it only if it saves reading a body. */
        return exchange->body_is_due ? send_reply(exchange) : MHD_YES;
    }
    if (*size > 0) {
        size_t received = *size;
        *size = 0;
        return receive(exchange, data, received);
    }
    if (exchange->stage == STAGE_BODY) {
        exchange->stage = STAGE_WORK;
        exchange->body_is_due = false;
        if (!exchange->reply.response && dispatch(exchange))
            return MHD_YES;
    }
    return send_reply(exchange);
}

void exchange_close(void *context, struct MHD_Connection *connection, void **exchange_slot,
                    enum MHD_RequestTerminationCode code)
{
    (void)connection;
    struct server *server = context;
    struct exchange *exchange = *exchange_slot;
    if (!exchange)
        return;
    task_cancel(&exchange->request.task);
    client_reset_if_unfinished(exchange->client);
    client_bind(exchange->client, NULL);
    client_pause(exchange->client);
    client_allow(exchange->client, 0);
    if (exchange->body_is_due && exchange->stage == STAGE_REPLY)
        clients_linger(server->clients, fcntl(exchange_socket(exchange), F_DUPFD_CLOEXEC, 0));

    pthread_mutex_lock(&exchange->lock);
    record_exchange(exchange, code);
    pthread_mutex_unlock(&exchange->lock);
    if (exchange->stage != STAGE_HEAD)
        server->exchanges--;
    release(exchange);
}
