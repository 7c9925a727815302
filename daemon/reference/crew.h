/* Two helper threads for jobs of a few microseconds, too short to sleep between. They spin, so the
 * process has only one crew's worth for every eight cores, and others work alone. */
#pragma once

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define CREW_HELPERS 2

/* Starts zeroed. Helpers are hired when it is first used. */
struct crew {
    struct hand {
        alignas(128) atomic_int state;
        void (*work)(void *context, size_t index);
        void *context;
        size_t index;
        pthread_t thread;
    } hands[CREW_HELPERS];
    int hired;
    bool asked, holds_cores;
};

/* Calls work(context, index) for each index below `count`, which is CREW_HELPERS + 1 at most. */
void crew_for(struct crew *, size_t count, void (*work)(void *context, size_t index),
              void *context);

/* The crew can be used again afterwards. */
void crew_dismiss(struct crew *);
