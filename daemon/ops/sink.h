/* Where a result goes: a socket, a job's file or the command line's. Only the task's thread calls
 * a sink. The result is whole when the operation returns true. Otherwise it must be discarded, but
 * for what comes before its last mark. */
#pragma once

#include "scheduler/scheduler.h"

#define RESULT_SIZE_UNKNOWN UINT64_MAX
#define RESULT_IGNORED "Mandeld-Ignored" /* the header that the command line prints too */
#define RESULT_READ "Mandeld-Read"       /* and this one, on a terminal */
#define RESULT_MAX_HEADERS 3

struct result_info {
    const char *content_type, *extension; /* literals: "image/png", "png" */
    uint64_t size;
    struct {
        const char *name; /* a literal, or NULL where unused */
        char value[160];
    } headers[RESULT_MAX_HEADERS];
};

/* A point from which an unfinished result can go on. */
struct mark {
    uint64_t identity; /* a hash of all that decides the result */
    uint64_t bytes;    /* before it */
    uint64_t next;     /* the number of the frame that follows */
};

struct lent_files {
    int written, fresh;
};

struct sink {
    /* Called once, before any bytes. */
    bool (*begin)(struct sink *, const struct result_info *, struct error *);

    /* Takes over the reference, even on failure. Blocks while the reader is behind. */
    bool (*write)(struct sink *, struct blob *, struct error *);

    /* Optional. After the last `write`: the file so far, and an empty one that takes its place, for
     * a writer that must seek. Both stay the sink's, and are -1 if it is not a file. */
    bool (*lend_files)(struct sink *, struct lent_files *, struct error *);

    /* Only a sink that is a series of numbered files has this. It keeps the file in hand as whole,
     * and makes the next `begin` start the one with this number. */
    bool (*next_file)(struct sink *, uint64_t number, struct error *);

    /* Optional. Before `begin`, and for a series after a `next_file`, with the mark of the result's
     * start. If an earlier run of that identity got further, this gives its mark, and the result
     * goes on from there. */
    bool (*resume)(struct sink *, struct mark *, struct error *);

    /* With `resume`. What has been written is whole, and `next` follows it. */
    bool (*mark)(struct sink *, uint64_t next, struct error *);
};

/* Does nothing if the sink cannot resume. */
static inline bool sink_mark(struct sink *sink, uint64_t next, struct error *error)
{
    return !sink->mark || sink->mark(sink, next, error);
}

/* `write`, for a blob whose making may have failed with `error` set. */
bool sink_put(struct sink *, struct blob *, struct error *);
bool sink_put_bytes(struct sink *, const void *bytes, size_t size, struct error *);

/* Writes an output of a run as it is. */
bool sink_put_output(void *sink, struct output, struct error *);

/* Begins the sink with a blob, as sink_put. The result has `more_bytes` after it. */
bool sink_begin_with(struct sink *, struct result_info *, struct blob *, uint64_t more_bytes,
                     struct error *);

/* A whole result that is one JSON document, from json_finish. */
bool sink_put_json(struct sink *, struct blob *, struct error *);
