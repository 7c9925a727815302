/* How a handler answers. It adds headers, then makes one reply, which leaves when it returns. */
#pragma once

#include "http/exchange/request.h"

#define CONTENT_JSON "application/json"
#define CONTENT_PROBLEM "application/problem+json"

/* `name` is a literal. If the handler fails, its headers are dropped. */
PRINTF_LIKE(3) void reply_header(struct request *, const char *name, const char *format, ...);
void reply_timing(struct request *, const struct phase *, int count);

bool reply_empty(struct request *, unsigned status, struct error *);
bool reply_not_modified(struct request *, struct error *);

/* Takes over `body`, whose making may have failed with `error` set. */
bool reply_blob(struct request *, unsigned status, const char *content_type, struct blob *body,
                struct error *);

/* For bytes that are part of the program, and so change only with an upgrade. */
bool reply_constant(struct request *, const char *content_type, const void *data, size_t size,
                    struct error *);

#define fail_no_route(request, error)                                             \
    fail(error, STATUS_NOT_FOUND, "no such route; %s/v1/openapi.json lists them", \
         (request)->site->base_path)

/* For a status that no `enum status` stands for, such as 409. */
bool reply_problem(struct request *, unsigned status, const char *detail, struct error *);

/* Takes over `fd`, and sends the file or the Range of it that was asked for. `version` becomes the
 * ETag, by which a client resumes safely. */
bool reply_file(struct request *, int fd, const char *content_type, const char *version,
                struct error *);
