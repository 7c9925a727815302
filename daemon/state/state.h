/* What outlives the process: the records and files of jobs, and stored matrices. They share one
 * folder, one database and one max-disk. */
#pragma once

#include <sys/queue.h>

#include "state/folder.h"
#include "state/store.h"

struct state {
    const char *node; /* the start of each new id */
    uint64_t max_disk;
    struct folder folder;

    pthread_mutex_t lock;   /* for the rest, and for what daemon/jobs keeps beside it */
    pthread_cond_t changed; /* a job that waits may now be able to start */
    struct store store;
    uint64_t arriving_bytes;  /* of inputs and matrices that are being saved */
    uint64_t reserved;        /* bytes promised to files that have no record yet */
    _Atomic uint64_t written; /* the part of them for which room has been made */
    int64_t last_matrix_number;
    _Atomic uint64_t matrix_bytes;

    /* Changing the list takes both locks, this one second. Requests find their matrices under it
     * alone, and so never wait for a commit. */
    pthread_mutex_t matrices_lock;
    TAILQ_HEAD(, matrix_entry) matrices; /* by name, after those that have none */
};

/* Makes the folder if it is missing, locks it, and removes what a crash left. `node` must outlive
 * the state. */
struct state *state_open(const char *path, const char *node, uint64_t max_disk, struct error *);
void state_close(struct state *); /* accepts NULL */
