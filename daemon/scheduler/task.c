#include "scheduler/task.h"

#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "kernels/cpu/team.h"

#define HOST_TURN_SECONDS 0.01

void task_init(struct task *task, struct scheduler *scheduler, enum priority priority,
               double max_seconds)
{
    *task = (struct task){ scheduler,     priority,
                           max_seconds,   .started = clock_now(),
                           .stage_to = 1, .lock = PTHREAD_MUTEX_INITIALIZER };
}

void task_cancel(struct task *task)
{
    task->cancelled = true;
}

bool task_check(struct task *task, struct error *error)
{
    if (task->cancelled)
        return fail(error, STATUS_CANCELLED, "cancelled");
    if (task->max_seconds > 0 && clock_now() - task->started > task->max_seconds)
        return fail(error, STATUS_LIMIT,
                    "the request took longer than max-seconds (%g); submit it as a job",
                    task->max_seconds);
    return true;
}

static struct phase *phase_named(struct task *task, const char *name)
{
    for (int i = 0; i < task->phase_count; i++)
        if (strcmp(task->phases[i].name, name) == 0)
            return &task->phases[i];
    if (task->phase_count == TASK_MAX_PHASES)
        return NULL;
    task->phases[task->phase_count].name = name;
    return &task->phases[task->phase_count++];
}

void task_phase(struct task *task, const char *name)
{
    double now = clock_now();
    pthread_mutex_lock(&task->lock);
    if (task->current)
        task->current->seconds += now - task->phase_started;
    task->current = name ? phase_named(task, name) : NULL;
    task->phase_started = now;
    pthread_mutex_unlock(&task->lock);
}

int task_phases(struct task *task, struct phase phases[TASK_MAX_PHASES])
{
    int count = 0;
    pthread_mutex_lock(&task->lock);
    for (int i = 0; i < task->phase_count; i++)
        if (task->phases[i].seconds > 0)
            phases[count++] = task->phases[i];
    pthread_mutex_unlock(&task->lock);
    return count;
}

void task_stage(struct task *task, double until)
{
    task->stage_from = task->progress;
    task->stage_to = until;
}

void task_advance(struct task *task, double fraction)
{
    double progress = task->stage_from + MIN(fraction, 1) * (task->stage_to - task->stage_from);
    if (progress > task->progress)
        task->progress = progress;
}

double task_progress(const struct task *task)
{
    return task->progress;
}

/* Cores for slow host work, handed over in order of arrival. */
struct waiter {
    pthread_cond_t woken;
    bool admitted;
    TAILQ_ENTRY(waiter) link;
};

static pthread_mutex_t host_lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, waiter) host_waiters = TAILQ_HEAD_INITIALIZER(host_waiters);
static int host_users;

bool task_host_enter(struct task *task, struct error *error)
{
    struct waiter waiter = { .woken = PTHREAD_COND_INITIALIZER };
    pthread_mutex_lock(&host_lock);
    if (host_users == 0 || host_users < team_cores()) {
        host_users++;
        waiter.admitted = true;
    } else {
        TAILQ_INSERT_TAIL(&host_waiters, &waiter, link);
        while (!waiter.admitted && task_check(task, error))
            clock_wait(&waiter.woken, &host_lock, TASK_POLL_SECONDS);
        if (!waiter.admitted)
            TAILQ_REMOVE(&host_waiters, &waiter, link);
    }
    pthread_mutex_unlock(&host_lock);
    task->host_since = waiter.admitted ? clock_now() : 0;
    return waiter.admitted;
}

void task_host_leave(struct task *task)
{
    if (task->host_since == 0)
        return;
    task->host_since = 0;
    pthread_mutex_lock(&host_lock);
    struct waiter *next = TAILQ_FIRST(&host_waiters);
    if (next) {
        TAILQ_REMOVE(&host_waiters, next, link);
        next->admitted = true;
        pthread_cond_signal(&next->woken);
    } else {
        host_users--;
    }
    pthread_mutex_unlock(&host_lock);
}

bool task_host_turn(struct task *task, struct error *error)
{
    if (!task_check(task, error))
        return false;
    if (task->host_since == 0 || clock_now() - task->host_since < HOST_TURN_SECONDS)
        return true;
    task_host_leave(task);
    return task_host_enter(task, error);
}
