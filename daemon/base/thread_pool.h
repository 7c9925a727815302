/* Threads that share out loops. Any number of callers may use a pool at once. A caller works on its
 * own loop too, so a busy pool slows it down but never holds it up. NULL is a pool of size 1. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How many cores this process may use. */
int usable_cores(void);

/* `size` includes a calling thread. NULL if threads or memory ran out. */
struct thread_pool *thread_pool_start(int size);
void thread_pool_stop(struct thread_pool *);
int thread_pool_size(const struct thread_pool *);

/* Calls work(context, index) for each index below count, on whichever thread is free. */
void thread_pool_for(struct thread_pool *, size_t count, void (*work)(void *context, size_t index),
                     void *context);

struct thread_loop {
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;

    /* Private. */
    size_t next;
    int vacancies, working;
    TAILQ_ENTRY(thread_loop) link;
};

/* The same in two halves, with other work between them. The second does whatever is left. */
void thread_pool_begin(struct thread_pool *, struct thread_loop *);
void thread_pool_finish(struct thread_pool *, struct thread_loop *);

#ifdef __cplusplus
}
#endif
