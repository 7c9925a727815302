/* Each route is one row of a table, which drives dispatch, access, metrics and OpenAPI. A table
 * ends with a row that has no path. */
#pragma once

#include "ops/operation.h"

#define ROUTE_MAX_PARTS 3
#define ROUTE_MAX_ANSWERS 8

struct request;

/* GET includes HEAD. */
enum http_method { METHOD_GET = 1, METHOD_POST = 2, METHOD_DELETE = 4, METHOD_PUT = 8 };

enum access { ACCESS_TOKEN, ACCESS_TILES, ACCESS_PUBLIC };

/* Where a handler runs. */
enum pace {
    PACE_BLOCKING, /* on a thread of its own, so it may wait for disks and locks */
    PACE_QUEUED,   /* the same, and counted in max-queue */
    PACE_INSTANT,  /* on an HTTP thread */
};

/* For OpenAPI, which adds an operation's result, and the problems that any route can have. */
struct answer {
    unsigned status;
    const char *description;
    const char *content_type; /* NULL for no body; from 400 up it is always a problem */
    const char *schema;       /* JSON Schema, or NULL */
};

struct route {
    unsigned methods;

    /* "/v1/jobs/{id}". A row with {op} stands for one route for each operation in the catalog, and
     * one with {job} for each that is not a query; these have `operation` filled in. Only
     * {file} may hold slashes. */
    const char *path;

    const char *summary; /* NULL for the operation's */

    /* Either replies (see reply.h) and returns true, or fails and its error is the reply. */
    bool (*handle)(struct request *, struct error *);

    const struct operation *operation;
    const struct param *const *params; /* NULL for the operation's, or for none */

    /* For a path that ends in its only part: whether that could name something. If not, the route
     * gives way to any other, and a wrong method is 404 rather than 405. */
    bool (*could_exist)(const char *part);

    enum access access;
    enum pace pace;
    const char *const *headers; /* that it obeys or sends, or NULL; see routes/headers.c */
    struct answer answers[ROUTE_MAX_ANSWERS];
};
