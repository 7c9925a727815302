/* The route tables as one list, with a route of its own for each operation. */
#pragma once

#include "http/exchange/route.h"
#include "http/site.h"

struct router {
    struct route *routes; /* their `summary` and `params` are never NULL */
    size_t count;
};

/* The list of tables ends with NULL. */
bool router_init(struct router *, const struct route *const *tables, struct error *);
void router_free(struct router *);

/* The route for this method, or else NULL and the methods that the path does have. On success
 * `path` is cut up, and `parts` point into it. */
const struct route *router_find(const struct router *, enum http_method, char *path,
                                const char *parts[ROUTE_MAX_PARTS], unsigned *methods);

bool route_needs_token(const struct route *, const struct site *);
