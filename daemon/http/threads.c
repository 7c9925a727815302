#include "http/threads.h"

#include <mpfr.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

#define IDLE_SECONDS 10
#define STACK_BYTES (2 * MIB)

struct thread {
    struct threads *threads;
    struct thread *next_idle;
    pthread_cond_t wake;
    void (*work)(void *);
    void *argument;
};

void threads_init(struct threads *threads, uint64_t limit)
{
    *threads = (struct threads){ limit, .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .ended = PTHREAD_COND_INITIALIZER };
}

static bool await_work(struct thread *thread)
{
    struct threads *threads = thread->threads;
    pthread_mutex_lock(&threads->lock);
    thread->work = NULL;
    thread->next_idle = threads->idle;
    threads->idle = thread;
    if (!threads->stopped)
        clock_wait(&thread->wake, &threads->lock, IDLE_SECONDS);
    if (!thread->work) {
        struct thread **link = &threads->idle;
        while (*link != thread)
            link = &(*link)->next_idle;
        *link = thread->next_idle;
    }
    pthread_mutex_unlock(&threads->lock);
    return thread->work != NULL;
}

static void *serve(void *context)
{
    struct thread *thread = context;
    struct threads *threads = thread->threads;
    pthread_setname_np(pthread_self(), "request");
    do
        thread->work(thread->argument);
    while (await_work(thread));
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);

    pthread_mutex_lock(&threads->lock);
    free(thread);
    threads->count--;
    pthread_cond_signal(&threads->ended);
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

static bool add_thread(struct threads *threads, void (*work)(void *), void *argument,
                       struct error *error)
{
    if (threads->count == threads->limit)
        return fail(error, STATUS_BUSY, "as many requests as max-connections are running");
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return fail_no_memory(error);
    *thread = (struct thread){ threads, NULL, PTHREAD_COND_INITIALIZER, work, argument };

    pthread_t id;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = pthread_create(&id, &attributes, serve, thread);
    pthread_attr_destroy(&attributes);
    if (code != 0) {
        free(thread);
        return fail(error, STATUS_BUSY, "cannot start a thread: %s", strerror(code));
    }
    threads->count++;
    return true;
}

bool threads_run(struct threads *threads, void (*work)(void *), void *argument, struct error *error)
{
    bool started = true;
    pthread_mutex_lock(&threads->lock);
    struct thread *thread = threads->idle;
    if (threads->stopped) {
        started = fail(error, STATUS_BUSY, "the server is stopping");
    } else if (thread) {
        threads->idle = thread->next_idle;
        thread->work = work;
        thread->argument = argument;
        pthread_cond_signal(&thread->wake);
    } else {
        started = add_thread(threads, work, argument, error);
    }
    pthread_mutex_unlock(&threads->lock);
    return started;
}

void threads_stop(struct threads *threads)
{
    pthread_mutex_lock(&threads->lock);
    threads->stopped = true;
    for (struct thread *thread = threads->idle; thread; thread = thread->next_idle)
        pthread_cond_signal(&thread->wake);
    while (threads->count > 0)
        pthread_cond_wait(&threads->ended, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
}
