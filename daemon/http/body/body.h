/* Turns a request's body into args, whether it is multipart, JSON, a form or a bare file. It knows
 * nothing of sockets. One thread at a time may use a body. */
#pragma once

#include "params/param.h"
#include "scheduler/task.h"

struct body_rules {
    const struct param *const *params;
    const char *file_param; /* what a bare file is called, or NULL if none is taken */
    uint64_t max_upload, max_text;
    const char *folder; /* for what is too large for memory */
    uint64_t max_disk;
    struct scheduler *scheduler; /* whose devices may read the files, or NULL */
};

/* `content_type` may be NULL, and `declared_size` 0. What is found is added to `args`. */
struct body *body_open(const struct body_rules *, const char *content_type, uint64_t declared_size,
                       struct args *, struct error *);

/* After a failure only body_close may follow. */
bool body_feed(struct body *, const char *data, size_t size, struct error *);

/* Parses what was not parsed on arrival, which can be slow. */
bool body_finish(struct body *, struct task *, struct error *);

void body_close(struct body *); /* accepts NULL */
