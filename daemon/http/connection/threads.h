/* Threads for blocking handlers. Work starts at once, on the thread that was busy last or on a new
 * one, so a quick request never waits behind a slow one. Idle threads end after a while. */
#pragma once

#include <pthread.h>

#include "base/error.h"

struct threads {
    uint64_t limit, public_limit; /* in all, and for requests that lack the token */

    /* Private. */
    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct thread *idle;
    uint64_t count, public_count;
    bool stopped;
};

void threads_init(struct threads *, uint64_t limit, uint64_t public_limit);
bool threads_run(struct threads *, void (*work)(void *), void *argument, bool is_public,
                 struct error *);

/* Waits for all work to end. threads_run fails from now on. */
void threads_stop(struct threads *);
