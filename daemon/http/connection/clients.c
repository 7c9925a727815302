#include "http/connection/clients.h"

#include <errno.h>
#include <linux/tcp.h>
#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/clock.h"

#define TICK_MS 100
#define LINGER_SECONDS 5
#define MAX_LINGERING 256
#define LISTENER_ID 0
#define SMALL_REPLY_BYTES (16 * KIB) /* fits in any socket, so it is never waited for */

struct client {
    LIST_ENTRY(client) link;
    struct clients *clients;
    uint64_t id; /* in epoll, where a pointer or a descriptor could be stale */
    int fd;
    bool lingering;
    _Atomic double deadline;
    atomic_bool left, too_slow, unfinished, has_token;
    struct task *task;
    bool is_reading;
    uint64_t bytes_taken;
};

struct clients {
    const struct site *site;
    void (*accepted)(void *context, int fd, const struct sockaddr *, socklen_t);
    void *context;
    int epoll;
    pthread_t thread;
    atomic_bool stopping;
    _Atomic uint64_t open, lingering;

    pthread_mutex_t listener_lock;
    int listener;

    pthread_mutex_t lock;
    LIST_HEAD(, client) all;
    uint64_t last_id;
    bool cancelled;
};

static bool watch_fd(struct clients *clients, int fd, uint32_t events, uint64_t id)
{
    struct epoll_event event = { events, { .u64 = id } };
    return epoll_ctl(clients->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static struct client *add(struct clients *clients, int fd, bool lingering, double seconds)
{
    struct client *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    pthread_mutex_lock(&clients->lock);
    *client = (struct client){ .clients = clients, .id = ++clients->last_id, .fd = fd };
    client->lingering = lingering;
    client->deadline = clock_now() + seconds;
    if (watch_fd(clients, fd, lingering ? EPOLLIN : EPOLLRDHUP | EPOLLONESHOT, client->id)) {
        LIST_INSERT_HEAD(&clients->all, client, link);
        ++*(lingering ? &clients->lingering : &clients->open);
    } else {
        free(client);
        client = NULL;
    }
    pthread_mutex_unlock(&clients->lock);
    return client;
}

/* With the lock held. */
static void forget(struct client *client)
{
    struct clients *clients = client->clients;
    epoll_ctl(clients->epoll, EPOLL_CTL_DEL, client->fd, NULL);
    --*(client->lingering ? &clients->lingering : &clients->open);
    if (client->lingering)
        close(client->fd);
    LIST_REMOVE(client, link);
    free(client);
}

static void accept_one(struct clients *clients)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    pthread_mutex_lock(&clients->listener_lock);
    int fd = accept4(clients->listener, (struct sockaddr *)&address, &size,
                     SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0)
        clients->accepted(clients->context, fd, (struct sockaddr *)&address, size);
    else if (errno != EAGAIN && errno != ECONNABORTED)
        clock_sleep(0.01); /* out of descriptors or memory; epoll would report it again at once */
    pthread_mutex_unlock(&clients->listener_lock);
}

static bool discard_input(int fd)
{
    char input[64 * KIB];
    ssize_t got = read(fd, input, sizeof input);
    return got > 0 || (got < 0 && errno == EAGAIN);
}

static void attend(struct clients *clients, uint64_t id)
{
    pthread_mutex_lock(&clients->lock);
    struct client *client = LIST_FIRST(&clients->all);
    while (client && client->id != id)
        client = LIST_NEXT(client, link);
    if (client && !client->lingering) {
        client->left = true;
        if (client->task)
            task_cancel(client->task);
    } else if (client && !discard_input(client->fd)) {
        forget(client);
    }
    pthread_mutex_unlock(&clients->lock);
}

/* How much the client has acknowledged since it connected. False if it is not TCP. */
static bool count_bytes_taken(const struct client *client, uint64_t *bytes)
{
    struct tcp_info info = { 0 };
    socklen_t size = sizeof info;
    bool known = getsockopt(client->fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0;
    *bytes = info.tcpi_bytes_acked;
    return known;
}

static void follow_reading(struct client *client)
{
    uint64_t taken;
    if (count_bytes_taken(client, &taken) && taken > client->bytes_taken) {
        client_allow(client, taken - client->bytes_taken);
        client->bytes_taken = taken;
    }
}

static void drop(struct client *client)
{
    client_reset_if_unfinished(client);
    shutdown(client->fd, SHUT_RDWR);
}

static void drop_overdue(struct clients *clients, double now)
{
    pthread_mutex_lock(&clients->lock);
    for (struct client *client = LIST_FIRST(&clients->all), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        if (client->is_reading)
            follow_reading(client);

        /* libmicrohttpd's epoll is edge-triggered, and misses an end that came right behind data.
         * This makes another edge, and loses nothing that is unread. */
        if (client->left)
            shutdown(client->fd, SHUT_RD);
        if (client->deadline > now)
            continue;
        if (client->lingering) {
            forget(client);
        } else {
            client->too_slow = true;
            drop(client);
        }
    }
    pthread_mutex_unlock(&clients->lock);
}

static void *watch(void *context)
{
    struct clients *clients = context;
    pthread_setname_np(pthread_self(), "clients");
    for (double swept = 0; !clients->stopping;) {
        struct epoll_event events[64];
        int count = epoll_wait(clients->epoll, events, COUNT_OF(events), TICK_MS);
        for (int i = 0; i < count; i++)
            if (events[i].data.u64 == LISTENER_ID)
                accept_one(clients);
            else
                attend(clients, events[i].data.u64);
        double now = clock_now();
        if (now - swept > TICK_MS * 1e-3)
            drop_overdue(clients, swept = now);
    }
    drop_overdue(clients, INFINITY);
    return NULL;
}

struct clients *clients_start(const struct site *site, int listener,
                              void (*accepted)(void *, int, const struct sockaddr *, socklen_t),
                              void *context, struct error *error)
{
    struct clients *clients = malloc(sizeof *clients);
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (clients && epoll >= 0) {
        *clients = (struct clients){
            .site = site,
            .accepted = accepted,
            .context = context,
            .epoll = epoll,
            .listener_lock = PTHREAD_MUTEX_INITIALIZER,
            .listener = listener,
            .lock = PTHREAD_MUTEX_INITIALIZER,
        };
        if (!(errno = pthread_create(&clients->thread, NULL, watch, clients)))
            return clients;
    }
    error_set(error, STATUS_SYSTEM, "cannot watch connections: %m");
    if (epoll >= 0)
        close(epoll);
    free(clients);
    return NULL;
}

bool clients_start_accepting(struct clients *clients, struct error *error)
{
    return watch_fd(clients, clients->listener, EPOLLIN, LISTENER_ID) ||
           fail(error, STATUS_SYSTEM, "cannot accept connections: %m");
}

void clients_stop_accepting(struct clients *clients)
{
    pthread_mutex_lock(&clients->listener_lock);
    if (clients->listener >= 0) {
        epoll_ctl(clients->epoll, EPOLL_CTL_DEL, clients->listener, NULL);
        close(clients->listener);
        clients->listener = -1;
    }
    pthread_mutex_unlock(&clients->listener_lock);
}

void clients_cancel_all(struct clients *clients)
{
    pthread_mutex_lock(&clients->lock);
    clients->cancelled = true;
    for (struct client *each = LIST_FIRST(&clients->all); each; each = LIST_NEXT(each, link))
        if (each->task)
            task_cancel(each->task);
    pthread_mutex_unlock(&clients->lock);
}

void clients_reset_unfinished(struct clients *clients)
{
    pthread_mutex_lock(&clients->lock);
    for (struct client *each = LIST_FIRST(&clients->all); each; each = LIST_NEXT(each, link))
        client_reset_if_unfinished(each);
    pthread_mutex_unlock(&clients->lock);
}

void clients_stop(struct clients *clients)
{
    clients->stopping = true;
    pthread_join(clients->thread, NULL);
    close(clients->epoll);
    free(clients);
}

uint64_t clients_count(const struct clients *clients)
{
    return clients->open;
}

/* The list starts with the newest. They are spared, since one may be about to show the token. */
bool clients_make_room(struct clients *clients, uint64_t most)
{
    uint64_t staying = 0;
    struct client *oldest = NULL, *oldest_idle = NULL;
    pthread_mutex_lock(&clients->lock);
    for (struct client *each = LIST_FIRST(&clients->all); each; each = LIST_NEXT(each, link)) {
        if (each->lingering || each->left)
            continue;
        staying++;
        if (!each->has_token) {
            oldest = each;
            oldest_idle = each->task ? oldest_idle : each;
        }
    }
    struct client *chosen = staying < most ? NULL : oldest_idle ? oldest_idle : oldest;
    if (chosen) {
        chosen->left = true;
        drop(chosen);
    }
    pthread_mutex_unlock(&clients->lock);
    return chosen || staying < most;
}

void clients_linger(struct clients *clients, int fd)
{
    if (fd >= 0 && (clients->lingering >= MAX_LINGERING || !add(clients, fd, true, LINGER_SECONDS)))
        close(fd);
}

struct client *client_open(struct clients *clients, int fd)
{
    return add(clients, fd, false, clients->site->client_timeout_seconds);
}

void client_close(struct client *client)
{
    struct clients *clients = client->clients;
    pthread_mutex_lock(&clients->lock);
    forget(client);
    pthread_mutex_unlock(&clients->lock);
}

void client_note_token(struct client *client)
{
    client->has_token = true;
}

void client_bind(struct client *client, struct task *task)
{
    pthread_mutex_lock(&client->clients->lock);
    client->task = task;
    client->is_reading = false;
    if (task && (client->left || client->clients->cancelled))
        task_cancel(task);
    pthread_mutex_unlock(&client->clients->lock);
}

void client_allow(struct client *client, uint64_t bytes)
{
    const struct site *site = client->clients->site;
    client->deadline = fmin(client->deadline, clock_now() + site->client_timeout_seconds) +
                       (double)bytes / (double)site->min_rate;
}

void client_await_reading(struct client *client, uint64_t bytes)
{
    uint64_t taken;
    if (bytes <= SMALL_REPLY_BYTES || !count_bytes_taken(client, &taken)) {
        client_allow(client, bytes);
        return;
    }
    pthread_mutex_lock(&client->clients->lock);
    client->is_reading = true;
    client->bytes_taken = taken;
    client_allow(client, 0);
    pthread_mutex_unlock(&client->clients->lock);
}

void client_pause(struct client *client)
{
    client->deadline = INFINITY;
}

void client_set_unfinished(struct client *client, bool unfinished)
{
    struct linger linger = { .l_onoff = unfinished, .l_linger = 0 };
    if (atomic_exchange(&client->unfinished, unfinished) != unfinished)
        setsockopt(client->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
}

void client_reset_if_unfinished(const struct client *client)
{
    struct sockaddr nowhere = { .sa_family = AF_UNSPEC };
    if (client->unfinished)
        (void)connect(client->fd, &nowhere, sizeof nowhere);
}

bool client_was_too_slow(const struct client *client)
{
    return client->too_slow;
}
