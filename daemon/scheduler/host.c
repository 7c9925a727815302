/* Turns on the host's cores, for slow work on tasks' own threads. They are handed over in order of
 * arrival, but public tasks together get only every other turn while others wait. A task with no
 * scheduler is alone in its process, and never waits. */
#include "base/clock.h"
#include "scheduler/internal.h"

#define HOST_TURN_SECONDS 0.01
#define TURN_BEFORE_PUBLIC_SECONDS 0.04 /* of another task, while only public ones wait */

/* So that work which is told to use a few threads can, whatever the cores. */
#define LEAST_THREADS 4

struct waiter {
    pthread_cond_t woken;
    bool admitted;
    TAILQ_ENTRY(waiter) link;
};

void host_start(struct host *host)
{
    *host = (struct host){ PTHREAD_MUTEX_INITIALIZER, .free_cores = usable_cores() };
    TAILQ_INIT(&host->waiters);
    TAILQ_INIT(&host->public_waiters);
    host->threads = thread_pool_start(MAX(host->free_cores, LEAST_THREADS));
}

void host_stop(struct host *host)
{
    thread_pool_stop(host->threads);
}

struct thread_pool *task_threads(const struct task *task)
{
    return task->scheduler ? task->scheduler->host.threads : NULL;
}

bool task_host_enter(struct task *task, struct error *error)
{
    if (!task->scheduler)
        return true;
    struct host *host = &task->scheduler->host;
    struct waiter waiter = { .woken = PTHREAD_COND_INITIALIZER };
    pthread_mutex_lock(&host->lock);
    if (host->free_cores > 0) {
        host->free_cores--;
        waiter.admitted = true;
    } else {
        struct waiters *waiters =
            task->priority == PRIORITY_PUBLIC ? &host->public_waiters : &host->waiters;
        TAILQ_INSERT_TAIL(waiters, &waiter, link);
        while (!waiter.admitted && task_check(task, error))
            clock_wait(&waiter.woken, &host->lock, TASK_POLL_SECONDS);
        if (!waiter.admitted)
            TAILQ_REMOVE(waiters, &waiter, link);
    }
    pthread_mutex_unlock(&host->lock);
    task->host_since = waiter.admitted ? clock_now() : 0;
    return waiter.admitted;
}

int task_borrow_cores(struct task *task, int wanted)
{
    if (!task->scheduler)
        return 0;
    struct host *host = &task->scheduler->host;
    pthread_mutex_lock(&host->lock);
    int lent = MIN(wanted, host->free_cores);
    host->free_cores -= lent;
    pthread_mutex_unlock(&host->lock);
    return lent;
}

static struct waiter *take_waiter(struct host *host)
{
    host->public_was_last = !TAILQ_EMPTY(&host->public_waiters) &&
                            (TAILQ_EMPTY(&host->waiters) || !host->public_was_last);
    struct waiters *waiters = host->public_was_last ? &host->public_waiters : &host->waiters;
    struct waiter *next = TAILQ_FIRST(waiters);
    if (next)
        TAILQ_REMOVE(waiters, next, link);
    return next;
}

void task_return_cores(struct task *task, int count)
{
    if (count == 0)
        return;
    struct host *host = &task->scheduler->host;
    pthread_mutex_lock(&host->lock);
    for (struct waiter *next; count && (next = take_waiter(host)); count--) {
        next->admitted = true;
        pthread_cond_signal(&next->woken);
    }
    host->free_cores += count;
    pthread_mutex_unlock(&host->lock);
}

void task_host_leave(struct task *task)
{
    task_return_cores(task, task->host_since != 0);
    task->host_since = 0;
}

static bool is_turn_over(const struct task *task)
{
    double seconds = task->host_since ? clock_now() - task->host_since : 0;
    if (seconds < HOST_TURN_SECONDS)
        return false;
    if (task->priority == PRIORITY_PUBLIC || seconds >= TURN_BEFORE_PUBLIC_SECONDS)
        return true;
    struct host *host = &task->scheduler->host;
    pthread_mutex_lock(&host->lock);
    bool is_awaited = !TAILQ_EMPTY(&host->waiters);
    pthread_mutex_unlock(&host->lock);
    return is_awaited;
}

bool task_host_turn(struct task *task, struct error *error)
{
    if (!task_check(task, error))
        return false;
    if (!is_turn_over(task))
        return true;
    task_host_leave(task);
    return task_host_enter(task, error);
}

bool task_sleep(struct task *task, double seconds, struct error *error)
{
    bool had_core = task->host_since != 0;
    task_host_leave(task);
    clock_sleep(seconds);
    return task_check(task, error) && (!had_core || task_host_enter(task, error));
}
