#include "http/dispatch/record.h"

#include <netdb.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "http/dispatch/target.h"

#define STATUS_CLIENT_LEFT 499 /* as in nginx */
#define PATH_BYTES 200

static void name_path(const struct exchange *exchange, char path[PATH_BYTES + 1])
{
    const char *target =
        exchange->target ? exchange->target + target_path_start(exchange->target) : "-";
    snprintf(path, PATH_BYTES + 1, "%.*s", (int)strcspn(target, "?"), target);
    struct token *token = exchange->request.site->token;
    if (!token)
        return;
    char decoded[PATH_BYTES + 1];
    MHD_http_unescape(memcpy(decoded, path, strlen(path) + 1));
    if (token_shows_in(token, path) || token_shows_in(token, decoded))
        snprintf(path, PATH_BYTES + 1, "-");
}

void record_exchange(const struct exchange *exchange, enum MHD_RequestTerminationCode ending)
{
    bool completed = ending == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    bool too_slow =
        ending == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED || client_was_too_slow(exchange->client);
    unsigned status = exchange->stage == STAGE_REPLY ? exchange->reply.status
                      : too_slow                     ? MHD_HTTP_REQUEST_TIMEOUT
                                                     : STATUS_CLIENT_LEFT;
    double seconds = clock_now() - exchange->started;
    traffic_count(&exchange->server->traffic, exchange->request.route, status, seconds);

    const char *note = too_slow                 ? "dropped: slower than client-timeout and min-rate"
                       : exchange->error.status ? exchange->error.message
                       : completed              ? ""
                                                : "the client left";
    char path[PATH_BYTES + 1];
    name_path(exchange, path);
    struct token *token = exchange->request.site->token;
    if (token && token_shows_in(token, note)) /* from a client that put it in the wrong place */
        note = "";

    const struct sockaddr *address =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    char peer[NI_MAXHOST] = "-";
    socklen_t size =
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    if (address->sa_family != AF_UNIX)
        getnameinfo(address, size, peer, sizeof peer, NULL, 0, NI_NUMERICHOST);
    bool our_fault = status >= 500 || exchange->error.status >= STATUS_SYSTEM;
    log_line(our_fault ? LOG_WARNING : LOG_INFO, "%s %s %s %u %.1f ms%s%s", peer, exchange->method,
             path, status, seconds * 1e3, *note ? ": " : "", note);
}
