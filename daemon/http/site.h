/* What the HTTP server offers, and to whom. It is constant while the server runs. */
#pragma once

#include "ops/limits.h"
#include "scheduler/scheduler.h"

struct site {
    struct scheduler *scheduler;
    struct jobs *jobs;

    const char *base_path; /* "" or "/prefix" */
    const char *token;     /* or NULL */
    const char *cors_origins, *allowed_hosts;
    bool public_tiles;

    struct limits limits;
    uint64_t max_queue, max_connections;
    double max_seconds;
    double client_timeout_seconds;
    uint64_t min_rate; /* bytes a second */

    const char *state_dir; /* where large uploads wait */
    uint64_t max_disk;
};
