#include "scheduler/task.h"

#include <string.h>

#include "base/clock.h"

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

void task_set_budget(struct task *task, double seconds, const char *free_phase)
{
    task->budget_seconds = seconds;
    task->free_phase = free_phase;
}

static bool is_over_budget(const struct task *task)
{
    if (task->budget_seconds == 0 || !task->current ||
        strcmp(task->current->name, task->free_phase) == 0)
        return false;
    double seconds = clock_now() - task->phase_started;
    for (int i = 0; i < task->phase_count; i++)
        if (strcmp(task->phases[i].name, task->free_phase) != 0)
            seconds += task->phases[i].seconds;
    return seconds > task->budget_seconds;
}

bool task_check(struct task *task, struct error *error)
{
    if (task->cancelled || is_over_budget(task))
        return fail(error, STATUS_CANCELLED, "cancelled");
    if (task->max_seconds > 0 && clock_now() - task->started > task->max_seconds)
        return fail(error, STATUS_LIMIT, "the request took longer than %s (%g); %s",
                    task->has_public_seconds ? "max-public-seconds" : "max-seconds",
                    task->max_seconds,
                    task->has_public_seconds ? "send the token" : "submit it as a job");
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
