/* Counts requests, and writes the Prometheus text. Any thread may call either. */
#pragma once

#include "http/router.h"

struct server;

struct traffic {
    const struct router *router;
    struct tally *tallies; /* one for each route, then one for requests that have none */
};

bool traffic_init(struct traffic *, const struct router *, struct error *);
void traffic_free(struct traffic *);
void traffic_count(struct traffic *, const struct route *, unsigned status, double seconds);

struct blob *metrics_text(struct server *, struct error *);
