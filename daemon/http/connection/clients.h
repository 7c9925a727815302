/* Watches connections for what libmicrohttpd misses: a client that leaves while its request is
 * suspended, and one that trickles. One thread does it, and accepts new connections too. */
#pragma once

#include <sys/socket.h>

#include "http/site.h"

/* `accepted` runs on that thread, and owns the descriptor. The listener becomes the watcher's. */
struct clients *clients_start(const struct site *, int listener,
                              void (*accepted)(void *context, int fd, const struct sockaddr *,
                                               socklen_t),
                              void *context, struct error *);
bool clients_start_accepting(struct clients *, struct error *);
void clients_stop_accepting(struct clients *);
void clients_cancel_all(struct clients *); /* and any task that is bound later */
void clients_reset_unfinished(struct clients *);
void clients_stop(struct clients *); /* after the last client_close */
uint64_t clients_count(const struct clients *);

/* Unless fewer than `most` are staying, closes the oldest connection that has not shown the token,
 * an idle one if it can. False if there is none. It leaves the count a moment later. */
bool clients_make_room(struct clients *, uint64_t most);

/* Closing a socket with unread input resets it, and the reply can be lost. This takes over `fd`,
 * and discards its input for a few seconds first. */
void clients_linger(struct clients *, int fd);

/* The rest is for a connection's own thread. Its descriptor must stay open until client_close. */
struct client *client_open(struct clients *, int fd);
void client_close(struct client *);
void client_note_token(struct client *);

/* Names the task to cancel when the client leaves, or NULL. */
void client_bind(struct client *, struct task *);

/* A client's deadline is client-timeout away, plus the time that `bytes` take at min-rate. Time
 * left unused is not saved up. There is no deadline from client_pause to the next client_allow. */
void client_allow(struct client *, uint64_t bytes);
void client_pause(struct client *);

/* The same for a reply that leaves in one go, whose bytes are allowed as the client takes them.
 * That lasts until the next client_bind. */
void client_await_reading(struct client *, uint64_t bytes);

/* HTTP/1.0 ends a body of unknown size by closing, so only a reset shows that one is cut short. The
 * kernel closes an unfinished client with one, even if the process is killed. A shutdown() sends an
 * orderly end ahead of that, and libmicrohttpd calls it whenever it closes: reset first. */
void client_set_unfinished(struct client *, bool);
void client_reset_if_unfinished(const struct client *);

bool client_was_too_slow(const struct client *);
