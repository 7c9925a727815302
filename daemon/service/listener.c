#include "service/listener.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

bool address_parse(struct address *address, const char *text, struct error *error)
{
    char host[INET6_ADDRSTRLEN], digits[6];
    int end = 0;
    bool is_v6 = *text == '[';
    bool split =
        sscanf(text, is_v6 ? "[%45[^]]]:%5[0-9]%n" : "%45[^:]:%5[0-9]%n", host, digits, &end) == 2;
    unsigned long port = split && !text[end] ? strtoul(digits, NULL, 10) : ULONG_MAX;
    if (is_v6)
        *address = (struct address){ .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) },
                                     .size = sizeof address->v6 };
    else
        *address = (struct address){ .v4 = { .sin_family = AF_INET, .sin_port = htons(port) },
                                     .size = sizeof address->v4 };
    if (port <= UINT16_MAX &&
        inet_pton(address->any.sa_family, strcmp(host, "localhost") == 0 ? "127.0.0.1" : host,
                  is_v6 ? (void *)&address->v6.sin6_addr : &address->v4.sin_addr) == 1)
        return true;
    return fail(error, STATUS_INVALID,
                "listen must be an address and a port, such as 127.0.0.1:8484 or [::1]:8484, not "
                "'%.64s'",
                text);
}

static bool is_local(const struct address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return address->any.sa_family == AF_UNIX || IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool address_check_exposure(const struct address *address, const struct settings *settings,
                            struct error *error)
{
    return is_local(address) || settings->site.token || settings->allow_no_token ||
           fail(error, STATUS_INVALID,
                "to listen beyond loopback, set token-file; or, to let anyone who can connect use "
                "the devices and the jobs, allow-no-token=on");
}

void address_to_url(const struct address *address, char *url, size_t capacity)
{
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (address->any.sa_family == AF_UNIX ||
        getnameinfo(&address->any, address->size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        snprintf(url, capacity, "http://localhost");
    else if (address->any.sa_family == AF_INET)
        snprintf(url, capacity, "http://%s:%s", strcmp(host, "0.0.0.0") != 0 ? host : "127.0.0.1",
                 port);
    else
        snprintf(url, capacity, "http://[%s]:%s", strcmp(host, "::") != 0 ? host : "::1", port);
}

static bool learn_address(int fd, struct address *address)
{
    *address = (struct address){ .size = sizeof address->storage };
    return getsockname(fd, &address->any, &address->size) == 0;
}

static int adopt(int count, const struct settings *settings, struct address *address,
                 struct error *error)
{
    int fd = SD_LISTEN_FDS_START;
    if (count > 1 || sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, true) <= 0 ||
        !learn_address(fd, address) || fcntl(fd, F_SETFL, O_NONBLOCK) != 0) {
        error_set(error, STATUS_INVALID,
                  "the socket unit must have one ListenStream, and Accept=no");
        return -1;
    }
    return address_check_exposure(address, settings, error) ? fd : -1;
}

int listener_open(const struct settings *settings, struct address *address, struct error *error)
{
    int passed = sd_listen_fds(true);
    if (passed > 0)
        return adopt(passed, settings, address, error);
    if (!address_parse(address, settings->listen, error) ||
        !address_check_exposure(address, settings, error))
        return -1;
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
        bind(fd, &address->any, address->size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        learn_address(fd, address))
        return fd;
    error_set(error, STATUS_SYSTEM, "cannot listen on %s: %m", settings->listen);
    if (fd >= 0)
        close(fd);
    return -1;
}
