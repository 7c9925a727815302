#include "http/server.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "http/dispatch/dispatch.h"
#include "http/exchange/response.h"
#include "http/routes/routes.h"

#define MAX_HTTP_THREADS 8
#define LAST_WORDS_SECONDS 1 /* for cancelled requests to get their 503 */

static const struct route *const tables[] = { operation_routes, job_routes,    matrix_routes,
                                              status_routes,    viewer_routes, NULL };

/* Connections are accepted here and not by libmicrohttpd, which can neither say why it refuses one
 * nor close its listener while it runs. */
static void on_accept(void *context, int fd, const struct sockaddr *address, socklen_t size)
{
    struct server *server = context;
    if (clients_count(server->clients) < server->site->max_connections ||
        (server->site->token &&
         clients_make_room(server->clients, server->site->max_connections))) {
        MHD_add_connection(server->daemon, fd, address, size);
        return;
    }
    struct error full;
    error_set(&full, STATUS_BUSY, "too many connections: max-connections is %" PRIu64,
              server->site->max_connections);
    traffic_count(&server->traffic, NULL, reply_error_on_socket(fd, &full), 0);
    log_line(LOG_WARNING, "%s", full.message);
    clients_linger(server->clients, fd);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    struct server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = client_open(
            server->clients,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else if (*client)
        client_close(*client);
}

static bool start_daemon(struct server *server, struct error *error)
{
    unsigned flags =
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME;
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    struct MHD_OptionItem options[] = {
        { MHD_OPTION_THREAD_POOL_SIZE, MAX(2, MIN(cores / 2, MAX_HTTP_THREADS)), NULL },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL },
        { MHD_OPTION_CONNECTION_LIMIT, INT_MAX, NULL },
        { MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)ceil(server->site->client_timeout_seconds),
          NULL },
        { MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server },
        { MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)exchange_open, server },
        { MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_close, server },
        { MHD_OPTION_END, 0, NULL },
    };
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, server,
                                      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon || fail(error, STATUS_SYSTEM, "cannot start the HTTP server: %m");
}

static void server_free(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->clients)
        clients_stop(server->clients);
    traffic_free(&server->traffic);
    router_free(&server->router);
    free(server);
}

struct server *server_start(const struct site *site, int listener, struct error *error)
{
    struct server *server = allocate(sizeof *server, error);
    if (!server)
        return NULL;
    server->site = site;
    /* One request for each device counts as being served, and the others as waiting. */
    server->queue.places = site->max_queue + scheduler_report(site->scheduler).devices;
    if (site->token && site->public_tiles)
        server->public_queue.places =
            site->max_public_queue ? site->max_public_queue : divide_up(server->queue.places, 2);
    /* There can be more handlers than connections, since a handler may outlive its own. */
    threads_init(&server->threads, 4 * site->max_connections, 2 * site->max_connections);
    if (router_init(&server->router, tables, error) &&
        traffic_init(&server->traffic, &server->router, error) &&
        (server->clients = clients_start(site, listener, on_accept, server, error)) &&
        start_daemon(server, error) && clients_start_accepting(server->clients, error))
        return server;
    server_free(server);
    return NULL;
}

void server_refuse_work(struct server *server)
{
    server->draining = true;
}

void server_stop_listening(struct server *server)
{
    clients_stop_accepting(server->clients);
}

bool server_is_busy(const struct server *server)
{
    return server->exchanges > 0;
}

void server_stop(struct server *server)
{
    server_refuse_work(server);
    server_stop_listening(server);
    clients_cancel_all(server->clients);
    threads_stop(&server->threads); /* none is suspended now, which would abort MHD_stop_daemon */
    for (double until = clock_now() + LAST_WORDS_SECONDS;
         server_is_busy(server) && clock_now() < until;)
        clock_sleep(0.01);
    clients_reset_unfinished(server->clients);
    server_free(server);
}
