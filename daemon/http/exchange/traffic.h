/* Counts requests by route, status and duration. Any thread may count. */
#pragma once

#include "http/exchange/router.h"

#define TRAFFIC_STATUSES 600
#define TRAFFIC_BUCKETS 15

extern const double traffic_bucket_seconds[TRAFFIC_BUCKETS]; /* the last is infinite */

struct tally {
    _Atomic uint64_t by_status[TRAFFIC_STATUSES];
    _Atomic uint64_t by_bucket[TRAFFIC_BUCKETS];
    _Atomic uint64_t microseconds;
};

struct traffic {
    const struct router *router;
    struct tally *tallies; /* one for each route, then one for requests that have none */
};

bool traffic_init(struct traffic *, const struct router *, struct error *);
void traffic_free(struct traffic *);
void traffic_count(struct traffic *, const struct route *, unsigned status, double seconds);
