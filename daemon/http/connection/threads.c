#include "http/connection/threads.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define IDLE_SECONDS 10
#define STACK_BYTES (2 * MIB)

struct thread {
    struct threads *threads;
    struct thread *next_idle;
    sem_t wake;           /* posted by whoever takes it off the idle list */
    void (*work)(void *); /* NULL to end */
    void *argument;
    bool is_public;
};

void threads_init(struct threads *threads, uint64_t limit, uint64_t public_limit)
{
    *threads = (struct threads){ limit, public_limit, .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .ended = PTHREAD_COND_INITIALIZER };
}

static bool join_idle(struct thread *thread)
{
    struct threads *threads = thread->threads;
    pthread_mutex_lock(&threads->lock);
    threads->public_count -= thread->is_public;
    bool wanted = !threads->stopped;
    if (wanted) {
        thread->next_idle = threads->idle;
        threads->idle = thread;
    }
    pthread_mutex_unlock(&threads->lock);
    return wanted;
}

/* False if it has just been taken. */
static bool leave_idle(struct thread *thread)
{
    struct threads *threads = thread->threads;
    pthread_mutex_lock(&threads->lock);
    struct thread **link = &threads->idle;
    while (*link && *link != thread)
        link = &(*link)->next_idle;
    bool was_idle = *link;
    if (was_idle)
        *link = thread->next_idle;
    pthread_mutex_unlock(&threads->lock);
    return was_idle;
}

static bool await_work(struct thread *thread)
{
    thread->work = NULL;
    if (!join_idle(thread))
        return false;
    while (sem_timedwait(&thread->wake, &(struct timespec){ .tv_sec = time(NULL) + IDLE_SECONDS }))
        if (leave_idle(thread))
            return false;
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

    pthread_mutex_lock(&threads->lock);
    free(thread);
    threads->count--;
    pthread_cond_signal(&threads->ended);
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

static bool add_thread(struct threads *threads, void (*work)(void *), void *argument,
                       bool is_public, struct error *error)
{
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return fail_no_memory(error);
    *thread =
        (struct thread){ threads, .work = work, .argument = argument, .is_public = is_public };
    sem_init(&thread->wake, false, 0);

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

bool threads_run(struct threads *threads, void (*work)(void *), void *argument, bool is_public,
                 struct error *error)
{
    bool started = true;
    pthread_mutex_lock(&threads->lock);
    bool is_full = (is_public && threads->public_count == threads->public_limit) ||
                   (!threads->idle && threads->count == threads->limit);
    struct thread *thread = is_full ? NULL : threads->idle;
    if (is_full)
        started = fail(error, STATUS_BUSY, "as many requests as max-connections are running");
    else if (thread)
        threads->idle = thread->next_idle;
    else if (threads->stopped)
        started = fail(error, STATUS_BUSY, "the server is stopping");
    else
        started = add_thread(threads, work, argument, is_public, error);
    threads->public_count += started && is_public;
    pthread_mutex_unlock(&threads->lock);
    if (thread) {
        thread->work = work;
        thread->argument = argument;
        thread->is_public = is_public;
        sem_post(&thread->wake);
    }
    return started;
}

void threads_stop(struct threads *threads)
{
    pthread_mutex_lock(&threads->lock);
    threads->stopped = true;
    for (; threads->idle; threads->idle = threads->idle->next_idle)
        sem_post(&threads->idle->wake);
    while (threads->count > 0)
        pthread_cond_wait(&threads->ended, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
}
