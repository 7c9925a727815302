/* libmicrohttpd with nothing behind it: /N is N bytes from memory. It prints its port on loopback,
 * and ends with its standard input. */
#include <arpa/inet.h>
#include <err.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "http/exchange/exchange.h"

#define MAX_BYTES (400 << 20)

static enum MHD_Result answer(void *bytes, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **seen)
{
    (void)method, (void)version, (void)data;
    if (!*seen || *size) { /* replying at once would end keep-alive; uploads are dropped */
        *seen = bytes;
        *size = 0;
        return MHD_YES;
    }
    struct MHD_Response *response = MHD_create_response_from_buffer(
        strtoul(path + 1, NULL, 10) % (MAX_BYTES + 1), bytes, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return queued;
}

int main(void)
{
    static char bytes[MAX_BYTES];
    memset(bytes, 'x', sizeof bytes);
    struct sockaddr_in loopback = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, answer, bytes, MHD_OPTION_SOCK_ADDR,
        &loopback, MHD_OPTION_THREAD_POOL_SIZE, 8U, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_BYTES, MHD_OPTION_END);
    if (!daemon)
        err(1, "cannot start");
    printf("%u\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    MHD_stop_daemon(daemon);
    return 0;
}
