/* Two threads that each take one of a step's three squarings. Those last microseconds, too short to
 * sleep between, so helpers spin, and are kept only for a few milliseconds at a time. */
#pragma once

#include <stdalign.h>

#include "scheduler/task.h"

#define HELPERS 2

struct helpers {
    struct helper {
        alignas(128) atomic_int state; /* each on cache lines of its own */
        void (*work)(void *context, size_t index);
        void *context;
    } each[HELPERS];
    struct thread_loop loop;
    struct task *task;
    int cores;
};

/* False, and needs no stop, if the host has no cores to spare and they are not `forced`. */
bool helpers_start(struct helpers *, struct task *, bool forced);
void helpers_stop(struct helpers *);

/* Calls work(context, index) for each index up to HELPERS; all on this thread if given NULL. */
void helpers_share(struct helpers *, void (*work)(void *context, size_t index), void *context);
