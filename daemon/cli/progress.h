/* Watches a command's task: draws a bar on a terminal, and cancels on Ctrl-C or SIGTERM. */
#pragma once

#include "reference/context.h"

struct progress {
    struct task *task;
    struct orbit_watch orbit;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool shown, has_ended;
};

/* Both are for the task's thread. */
void progress_start(struct progress *, struct task *);
void progress_stop(struct progress *);
