/* All that HTTP, jobs and the command line know of render, distance and the rest. */
#pragma once

#include "ops/limits.h"
#include "ops/sink.h"
#include "params/param.h"

struct call {
    const struct args *args; /* every name is one of the operation's */
    const struct limits *limits;
    struct task *task;
    struct sink *sink;
};

struct operation {
    const char *name;
    const char *summary;
    const struct param *const *params;
    const char *body_param;           /* the file that a bare request body is, or NULL */
    const char *const *content_types; /* of its results; ends with NULL */
    const char *json_schema;          /* of a result that is JSON */
    const char *const *headers; /* that a result may have, or NULL; see http/routes/headers.c */
    bool is_query;              /* answers with a little JSON, and is never a job */
    bool restates_args;         /* so none of the server's settings is added to them */

    /* When the command line starts devices for a query. Other operations always need them. */
    enum { DEVICES_NEVER, DEVICES_UNLESS_JSON, DEVICES_ALWAYS } query_devices;

    /* Finds what is wrong with the args without using a device or the sink, so that a job is
     * refused rather than accepted and failed. Gives the result's size, or the least it can be,
     * or 0. It may parse files, so it too runs on a task's thread. NULL for a query. */
    bool (*check)(const struct call *, uint64_t *result_bytes, struct error *);

    /* Checks the args too. */
    bool (*run)(const struct call *, struct error *);
};

/* Check the names first. */
bool operation_check(const struct operation *, const struct call *, uint64_t *result_bytes,
                     struct error *);
bool operation_run(const struct operation *, const struct call *, struct error *);
