/* Collects an upload as it arrives: in memory while it is small, then in a file with no name. */
#pragma once

#include "scheduler/uploads.h"

struct spool {
    const char *folder;
    uint64_t max_disk; /* for all spools together */

    struct scheduler *scheduler; /* whose GPUs will read it, or NULL */
    uint64_t most_to_come;       /* bytes from the next write on, or 0 if that is not known */

    /* Private, and zero at first. */
    struct transfer *transfer; /* the latest, which may be of an earlier upload */
    struct blob *buffer;
    int fd;
    bool is_pinned, spilled;
    uint64_t size, bytes_sent;
};

bool spool_write(struct spool *, const void *data, size_t size, struct error *);

/* Leaves the spool empty and ready for more. */
struct blob *spool_take(struct spool *, struct error *);
void spool_close(struct spool *);

/* Frees the buffers kept for reuse, if none was wanted since the last call. */
void spool_trim(void);
