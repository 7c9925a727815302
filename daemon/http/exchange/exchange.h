/* One request and its reply: the state that dispatch, the replies and the routes share. */
#pragma once

#include <microhttpd.h>

#include "http/connection/clients.h"
#include "http/connection/threads.h"
#include "http/exchange/request.h"
#include "http/exchange/router.h"
#include "http/exchange/traffic.h"

/* libmicrohttpd keeps the request's head, and the reply's, in one block for each connection. It
 * clears the block for each request, at 15 us, and can abort if it runs out. A target has room for
 * two coordinates of 100,000 digits. */
#define CONNECTION_BYTES (256 * KIB)
#define MAX_TARGET_BYTES (200 * KIB)
#define MAX_HEADER_BYTES (32 * KIB)
#define MAX_HEADER_COUNT 256

#define REPLY_MAX_HEADERS 12
#define REPLY_MAX_PARTS 256

/* Counts the requests that wait for the devices, or use them. */
struct queue {
    _Atomic uint64_t taken;
    uint64_t places;
};

struct server {
    const struct site *site;
    struct MHD_Daemon *daemon;
    struct clients *clients;
    struct router router;
    struct threads threads;
    struct traffic traffic;
    _Atomic uint64_t exchanges;
    struct queue queue, public_queue; /* the second is for requests that lack the token */
    atomic_bool draining;
};

struct reply {
    unsigned status;
    struct MHD_Response *response;
    uint64_t size; /* or 0 for a stream */
    int header_count;
    struct {
        const char *name;
        char value[256];
    } headers[REPLY_MAX_HEADERS];
};

struct exchange {
    struct request request; /* first, for exchange_of */
    struct server *server;
    struct MHD_Connection *connection; /* the handler may use it until it publishes */
    struct client *client;
    atomic_int holders;

    char *target; /* as sent, with its query */
    char *path;   /* decoded, then cut into request.parts */
    char method[16];
    double started;
    enum { STAGE_HEAD, STAGE_BODY, STAGE_WORK, STAGE_REPLY } stage;
    bool is_http_1_0, is_head, body_is_due;
    struct body *body;
    struct queue *_Atomic place; /* where it holds one, or NULL */
    bool is_awaited_by_jobs;     /* which may lack the memory that it holds */
    struct reply reply;
    struct reply_buffer *buffer; /* an operation's output, which the reply points into */

    pthread_mutex_t lock; /* for the rest, and the buffer */
    bool suspended, published;
    struct error error; /* for the log */
};

static inline struct exchange *exchange_of(struct request *request)
{
    return (struct exchange *)request;
}

int exchange_socket(const struct exchange *);

/* Call it before the reply ends, or the client's next request could find the queue full. */
void exchange_give_up_place(struct exchange *);

/* For a callback, with the lock held once the handler has started. */
void exchange_suspend(struct exchange *);

/* Unlocks first, so that the HTTP thread does not wake only to wait. Resumes only if suspended. */
void exchange_unlock_and_resume(struct exchange *);

/* Sends the reply now, though the handler has not returned. */
void exchange_publish(struct exchange *);
