/* load PORT CONNECTIONS SECONDS <paths
 *
 * Asks a server on loopback for the paths in turn, round and round, and prints how many replies it
 * got and in how many seconds. Each must be a 200 with a Content-Length. */
#include <arpa/inet.h>
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/macros.h"

static struct sockaddr_in server = { .sin_family = AF_INET };
static char *paths[1 << 16];
static size_t path_count;
static atomic_size_t asked;
static double deadline;

static size_t receive(int fd, char *buffer, size_t capacity)
{
    ssize_t got = recv(fd, buffer, capacity, 0);
    if (got <= 0)
        errx(1, "a reply was cut off");
    return (size_t)got;
}

static void fetch(int fd, const char *path)
{
    char buffer[128 * KIB], *end = NULL;
    size_t got = 0,
           size = (size_t)sprintf(buffer, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path);
    if (send(fd, buffer, size, 0) != (ssize_t)size)
        err(1, "cannot send");
    while (!end) {
        got += receive(fd, buffer + got, sizeof buffer - 1 - got);
        buffer[got] = '\0';
        end = strstr(buffer, "\r\n\r\n");
    }
    const char *length = strstr(buffer, "Content-Length:");
    if (!length || strncmp(buffer, "HTTP/1.1 200", strlen("HTTP/1.1 200")) != 0)
        errx(1, "%s: %.900s", path, buffer);
    size = (size_t)(end + 4 - buffer) + strtoul(strchr(length, ' '), NULL, 10);
    while (got < size)
        got += receive(fd, buffer, sizeof buffer);
}

static void *keep_asking(void *unused)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&server, sizeof server) != 0)
        err(1, "cannot connect");
    while (clock_now() < deadline)
        fetch(fd, paths[asked++ % path_count]);
    return unused;
}

int main(int count, char **words)
{
    while (path_count < COUNT_OF(paths) && scanf("%4000ms", &paths[path_count]) == 1)
        path_count++;
    if (count != 4 || path_count == 0)
        errx(2, "usage: load PORT CONNECTIONS SECONDS <paths");
    server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    server.sin_port = htons(strtoul(words[1], NULL, 10));

    pthread_t threads[1024];
    size_t connections = MIN(strtoul(words[2], NULL, 10), COUNT_OF(threads));
    double start = clock_now();
    deadline = start + strtod(words[3], NULL);
    for (size_t i = 0; i < connections; i++)
        if (pthread_create(&threads[i], NULL, keep_asking, NULL) != 0)
            errx(1, "cannot start a thread");
    for (size_t i = 0; i < connections; i++)
        pthread_join(threads[i], NULL);
    printf("%zu %f\n", (size_t)asked, clock_now() - start);
    return 0;
}
