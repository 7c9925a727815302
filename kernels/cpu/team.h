/* The CPU device's threads. A CPU kernel's queue is a team, and its work is done on return. */
#pragma once

#include <stddef.h>

/* How many cores this process may use. */
int team_cores(void);

/* `size` includes the calling thread. NULL if threads or memory ran out. */
struct team *team_start(int size);
void team_stop(struct team *);
int team_size(const struct team *);

/* Calls work(context, index) for each index below count, on whichever member is free. */
void team_for(struct team *, size_t count, void (*work)(void *context, size_t index),
              void *context);
