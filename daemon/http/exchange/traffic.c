#include "http/exchange/traffic.h"

#include <math.h>
#include <stdlib.h>

const double traffic_bucket_seconds[TRAFFIC_BUCKETS] = { 0.001, 0.0025, 0.005, 0.01, 0.025,
                                                         0.05,  0.1,    0.25,  0.5,  1,
                                                         2.5,   10,     60,    600,  INFINITY };

bool traffic_init(struct traffic *traffic, const struct router *router, struct error *error)
{
    *traffic = (struct traffic){ router, calloc(router->count + 1, sizeof(struct tally)) };
    return traffic->tallies || fail_no_memory(error);
}

void traffic_free(struct traffic *traffic)
{
    free(traffic->tallies);
}

void traffic_count(struct traffic *traffic, const struct route *route, unsigned status,
                   double seconds)
{
    const struct router *router = traffic->router;
    struct tally *tally =
        &traffic->tallies[route ? (size_t)(route - router->routes) : router->count];
    size_t bucket = 0;
    while (seconds > traffic_bucket_seconds[bucket])
        bucket++;
    tally->by_status[status]++;
    tally->by_bucket[bucket]++;
    tally->microseconds += (uint64_t)(seconds * 1e6);
}
