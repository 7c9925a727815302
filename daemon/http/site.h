/* What the HTTP server offers, and to whom. But for the token's text, it is constant while the
 * server runs. */
#pragma once

#include "http/token.h"
#include "ops/limits.h"
#include "scheduler/scheduler.h"

struct site {
    struct scheduler *scheduler;
    struct state *state;
    struct jobs *jobs;

    const char *base_path; /* "" or "/prefix" */
    struct token *token;   /* or NULL */
    const char *cors_origins, *allowed_hosts;
    bool public_tiles;
    int is_fast_by_default; /* default-precision */

    struct limits limits;
    uint64_t max_queue, max_connections;
    double max_seconds;
    uint64_t max_public_queue; /* these two are for tiles that come with no token */
    double max_public_seconds;
    double client_timeout_seconds;
    uint64_t min_rate; /* bytes a second */

    const char *state_dir; /* where large uploads wait */
    uint64_t max_disk;
};
