/* A request as its handler sees it: admitted, read to its end and parsed. */
#pragma once

#include "http/exchange/route.h"
#include "http/site.h"

struct request {
    const struct site *site;
    const struct route *route;
    const char *parts[ROUTE_MAX_PARTS]; /* what stands in the path's braces, in order */
    struct args args;                   /* from query and body; the route knows every name */
    struct task task;                   /* cancelled when the client leaves */
};

/* NULL if there is none. */
const char *request_header(struct request *, const char *name);

/* False once the client has left or the server is stopping. A handler that holds its reply back
 * asks a few times a second. */
bool request_may_wait(struct request *);
