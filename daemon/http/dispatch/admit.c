#include "http/dispatch/admit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "http/body/body.h"
#include "http/connection/clients.h"
#include "http/dispatch/guard.h"
#include "http/dispatch/target.h"
#include "http/exchange/reply.h"
#include "jobs/jobs.h"
#include "render/render.h"

static enum http_method method_of(const char *name)
{
    if (strcmp(name, "GET") == 0 || strcmp(name, "HEAD") == 0)
        return METHOD_GET;
    if (strcmp(name, "POST") == 0)
        return METHOD_POST;
    if (strcmp(name, "PUT") == 0)
        return METHOD_PUT;
    return strcmp(name, "DELETE") == 0 ? METHOD_DELETE : 0;
}

static bool has_too_many_headers(const struct exchange *exchange)
{
    size_t head_bytes =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size;
    enum MHD_ValueKind kinds = MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND;
    return head_bytes > strlen(exchange->target) + MAX_HEADER_BYTES ||
           MHD_get_connection_values(exchange->connection, kinds, NULL, NULL) > MAX_HEADER_COUNT;
}

/* A proxy may pass base-path on or strip it. */
static char *below_base_path(const struct site *site, char *path)
{
    size_t length = strlen(site->base_path);
    bool has_base = strncmp(path, site->base_path, length) == 0 && strchr("/", path[length]);
    return has_base ? path + length : path;
}

static bool reply_without_route(struct request *request, unsigned methods, struct error *error)
{
    if (!methods)
        return fail_no_route(request, error);
    char allowed[64], detail[96];
    snprintf(allowed, sizeof allowed, "%s%s%s%sOPTIONS", methods & METHOD_GET ? "GET, HEAD, " : "",
             methods & METHOD_POST ? "POST, " : "", methods & METHOD_PUT ? "PUT, " : "",
             methods & METHOD_DELETE ? "DELETE, " : "");
    reply_header(request, "Allow", "%s", allowed);
    if (strcmp(exchange_of(request)->method, "OPTIONS") != 0) {
        snprintf(detail, sizeof detail, "the method must be one of %s", allowed);
        return reply_problem(request, 405, detail, error);
    }
    if (guard_shares_with(request->site, request_header(request, "Origin"))) {
        reply_header(request, "Access-Control-Allow-Methods", "%s", allowed);
        reply_header(request, "Access-Control-Allow-Headers",
                     "Authorization, Content-Type, If-Match, If-None-Match, If-Range, Range");
        reply_header(request, "Access-Control-Max-Age", "3600");
    }
    return reply_empty(request, 204, error);
}

/* Any page may link to the viewer, and show a tile or a render as an image. */
static bool is_for_any_page(const struct route *route, enum http_method method)
{
    return method == METHOD_GET &&
           (route->access != ACCESS_TOKEN || route->operation == &render_operation);
}

static const char *why_forbidden(struct request *request, enum http_method method)
{
    const struct site *site = request->site;
    char named[256];
    const char *host = target_host(exchange_of(request)->target, named, sizeof named)
                           ? named
                           : request_header(request, "Host");
    if (!site->token && !guard_host(site, host))
        return "the Host is a name that is not in allowed-hosts: add it there, use an address, or "
               "set token-file";
    if (!is_for_any_page(request->route, method) &&
        !guard_origin(site, request_header(request, "Origin"),
                      request_header(request, "Sec-Fetch-Site"), host))
        return "the request comes from a page whose origin is not in cors-origins";
    return NULL;
}

static bool take_a_place(struct exchange *exchange, struct queue *queue, struct error *error)
{
    struct server *server = exchange->server;
    if (exchange->request.route->pace == PACE_INSTANT)
        return true;
    if (server->draining)
        return fail(error, STATUS_BUSY, "the server is stopping");
    if (exchange->request.route->pace != PACE_QUEUED)
        return true;
    if (++queue->taken > queue->places) {
        queue->taken--;
        return queue == &server->queue
                   ? fail(error, STATUS_BUSY, "the queue is full: max-queue is %" PRIu64,
                          server->site->max_queue)
                   : fail(error, STATUS_BUSY,
                          "the queue for requests with no token is full: max-public-queue is "
                          "%" PRIu64,
                          queue->places);
    }
    exchange->place = queue;
    exchange->is_awaited_by_jobs = true;
    jobs_count_request(server->site->jobs, +1);
    return true;
}

static void start_task(struct request *request, bool is_public)
{
    const struct site *site = request->site;
    struct task *task = &request->task;
    task_init(task, site->scheduler, is_public ? PRIORITY_PUBLIC : PRIORITY_INTERACTIVE,
              request->route->pace == PACE_QUEUED ? site->max_seconds : 0);
    if (is_public && site->max_public_seconds < task->max_seconds) {
        task->max_seconds = site->max_public_seconds;
        task->has_public_seconds = true;
    }
}

static bool read_query(struct request *request, struct error *error)
{
    const char *query = strchr(exchange_of(request)->target, '?');
    if (!query || request->route->access == ACCESS_PUBLIC) /* links and probes add their own */
        return true;
    memory_set_account(priority_account(request->task.priority));
    bool added = args_add_query(&request->args, query + 1, strlen(query + 1), error);
    memory_set_account(ACCOUNT_GENERAL);
    return added && params_check_names(request->route->params, &request->args, error);
}

static bool open_body(struct exchange *exchange, struct error *error)
{
    struct request *request = &exchange->request;
    const struct site *site = request->site;
    const struct route *route = request->route;
    if (!exchange->body_is_due)
        return true;
    if (route->pace == PACE_INSTANT)
        return fail(error, STATUS_INVALID, "this route takes no body");
    if (request->task.priority == PRIORITY_PUBLIC) /* it would take the room of others' uploads */
        return fail(error, STATUS_INVALID, "a request with no token takes no body; use the query");
    const char *encoding = request_header(request, "Content-Encoding");
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return fail(error, STATUS_INVALID, "the body must be sent with no Content-Encoding");

    struct body_rules rules = {
        .params = route->params,
        .file_param = route->operation ? route->operation->body_param : NULL,
        .max_upload = site->limits.max_upload,
        .max_text = 4 * MIB + 8 * site->limits.max_digits, /* a view has up to eight coordinates */
        .folder = site->state_dir,
        .max_disk = site->max_disk,
        .scheduler = route->operation && route->pace == PACE_QUEUED ? site->scheduler : NULL,
    };
    const char *length = request_header(request, "Content-Length");
    exchange->body = body_open(&rules, request_header(request, "Content-Type"),
                               length ? strtoull(length, NULL, 10) : 0, &request->args, error);
    return exchange->body != NULL;
}

bool admit(struct exchange *exchange, struct error *error)
{
    struct request *request = &exchange->request;
    const struct site *site = request->site;
    if (strlen(exchange->target) > MAX_TARGET_BYTES)
        return reply_problem(request, 414, "a URL may take 200 KiB; POST longer parameters", error);
    if (has_too_many_headers(exchange))
        return reply_problem(request, 431,
                             "headers may take 32 KiB, and number 256 with cookies and parameters",
                             error);

    if (memmem(exchange->target, strcspn(exchange->target, "?"), "%00", strlen("%00")))
        return fail_no_route(request, error); /* the decoded path ends there, and names another */
    char *path = below_base_path(site, exchange->path);
    if (!*path) {
        reply_header(request, "Location", "%s/", site->base_path);
        return reply_empty(request, 308, error);
    }
    enum http_method method = method_of(exchange->method);
    unsigned methods;
    request->route = router_find(&exchange->server->router, method, path, request->parts, &methods);
    if (!request->route)
        return reply_without_route(request, methods, error);

    const char *objection = why_forbidden(request, method);
    if (objection)
        return reply_problem(request, 403, objection, error);
    bool is_public = site->token && !guard_token(site, request_header(request, "Authorization"));
    if (is_public && route_needs_token(request->route, site)) {
        reply_header(request, "WWW-Authenticate", "Bearer realm=\"mandeld\"");
        return reply_problem(request, 401, "send the token as `Authorization: Bearer TOKEN`",
                             error);
    }
    if (!is_public)
        client_note_token(exchange->client);
    start_task(request, is_public);
    struct server *server = exchange->server;
    return read_query(request, error) && open_body(exchange, error) &&
           take_a_place(exchange, is_public ? &server->public_queue : &server->queue, error);
}
