#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/macros.h"

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t opened, emptied;
    int size;
    bool stopping;
    TAILQ_HEAD(, thread_loop) open; /* those with vacancies */
    pthread_t threads[];
};

int usable_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

static void work_off(struct thread_loop *loop)
{
    for (size_t at; (at = __atomic_fetch_add(&loop->next, 1, __ATOMIC_RELAXED)) < loop->count;)
        loop->work(loop->context, at);
}

static void *thread_main(void *argument)
{
    struct thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct thread_loop *loop = TAILQ_FIRST(&pool->open);
        if (!loop) {
            pthread_cond_wait(&pool->opened, &pool->lock);
            continue;
        }
        if (--loop->vacancies == 0)
            TAILQ_REMOVE(&pool->open, loop, link);
        loop->working++;
        pthread_mutex_unlock(&pool->lock);
        work_off(loop);
        pthread_mutex_lock(&pool->lock);
        if (--loop->working == 0)
            pthread_cond_broadcast(&pool->emptied);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void offer(struct thread_pool *pool, struct thread_loop *loop, size_t threads)
{
    loop->next = loop->working = 0;
    loop->vacancies = (int)MIN(threads, (size_t)thread_pool_size(pool) - 1);
    if (loop->vacancies == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    TAILQ_INSERT_TAIL(&pool->open, loop, link);
    int wanted = loop->vacancies;
    pthread_mutex_unlock(&pool->lock);
    if (wanted > pool->size / 2)
        pthread_cond_broadcast(&pool->opened);
    else
        while (wanted--)
            pthread_cond_signal(&pool->opened);
}

void thread_pool_begin(struct thread_pool *pool, struct thread_loop *loop)
{
    offer(pool, loop, loop->count);
}

void thread_pool_finish(struct thread_pool *pool, struct thread_loop *loop)
{
    work_off(loop);
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    if (loop->vacancies) /* threads that are slow to wake are not waited for */
        TAILQ_REMOVE(&pool->open, loop, link);
    while (loop->working)
        pthread_cond_wait(&pool->emptied, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_for(struct thread_pool *pool, size_t count,
                     void (*work)(void *context, size_t index), void *context)
{
    struct thread_loop loop = { count, work, context };
    offer(pool, &loop, MAX(count, 1) - 1);
    thread_pool_finish(pool, &loop);
}

struct thread_pool *thread_pool_start(int size)
{
    struct thread_pool *pool = malloc(sizeof *pool + size * sizeof *pool->threads);
    if (!pool)
        return NULL;
    *pool = (struct thread_pool){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                  PTHREAD_COND_INITIALIZER, .size = 1 };
    TAILQ_INIT(&pool->open);
    for (; pool->size < size; pool->size++) {
        if (pthread_create(&pool->threads[pool->size], NULL, thread_main, pool) != 0) {
            thread_pool_stop(pool);
            return NULL;
        }
    }
    return pool;
}

void thread_pool_stop(struct thread_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->opened);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 1; i < pool->size; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

int thread_pool_size(const struct thread_pool *pool)
{
    return pool ? pool->size : 1;
}
