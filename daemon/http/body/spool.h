/* Collects an upload as it arrives: in memory while it is small, then in a file with no name. */
#pragma once

#include "scheduler/scheduler.h"

struct spool {
    const char *folder;
    uint64_t max_disk; /* for all spools together */

    struct scheduler *scheduler; /* which lends pinned memory, or NULL */
    uint64_t most_to_come;       /* bytes from the next write on, or 0 if that is not known */

    /* Private, and zero at first. */
    struct blob *buffer;
    int fd;
    bool is_pinned, spilled;
    uint64_t size;
};

bool spool_write(struct spool *, const void *data, size_t size, struct error *);

/* Both leave the spool empty and ready for more. */
struct blob *spool_take(struct spool *, struct error *);
void spool_discard(struct spool *);

/* Frees the buffers kept for reuse, if none was wanted since the last call. */
void spool_trim(void);
