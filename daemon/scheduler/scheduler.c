/* Starting, watching and stopping the workers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "scheduler/internal.h"

#define DEFAULT_HANG_SECONDS 30

struct scheduler_report scheduler_report(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    health_find_hung(scheduler);
    struct scheduler_report report = {
        .devices = scheduler->list.count,
        .ready = health_count(scheduler, DEVICE_READY),
        .runs = scheduler->run_count,
        .spoiled = scheduler->spoiled,
        .fallback = *scheduler->list.fallback ? scheduler->list.fallback : NULL,
    };
    for (int i = 0; i < scheduler->list.count; i++)
        if (scheduler->workers[i].report.state == DEVICE_READY)
            report.room = MAX(report.room, sharing_room(&scheduler->workers[i]));
    pthread_mutex_unlock(&scheduler->lock);
    return report;
}

struct device_report scheduler_device_report(struct scheduler *scheduler, int index)
{
    pthread_mutex_lock(&scheduler->lock);
    health_find_hung(scheduler);
    struct device_report report = scheduler->workers[index].report;
    pthread_mutex_unlock(&scheduler->lock);
    return report;
}

static void start_workers(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    for (int i = 0; i < scheduler->list.count; i++) {
        struct worker *worker = &scheduler->workers[i];
        *worker = (struct worker){ scheduler, i, .woken = PTHREAD_COND_INITIALIZER,
                                   .device = scheduler->list.devices[i] };
        worker->report.info = worker->device.info;
        worker->has_thread = pthread_create(&worker->thread, NULL, worker_main, worker) == 0;
        if (!worker->has_thread) {
            worker->report.state = DEVICE_FAILED;
            strcpy(worker->report.problem, "its thread could not be started");
        }
    }
    while (health_count(scheduler, DEVICE_STARTING))
        pthread_cond_wait(&scheduler->started, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
}

static void test_devices(struct scheduler *scheduler, const struct scheduler_options *options)
{
    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    for (int i = 0; i < scheduler->list.count; i++) {
        struct error error;
        bool passed = options->self_test(&task, i, &error);
        pthread_mutex_lock(&scheduler->lock);
        scheduler->workers[i].report.pieces = 0; /* they count users' work */
        if (!passed)
            health_retire(&scheduler->workers[i], DEVICE_FAILED, error.message);
        pthread_mutex_unlock(&scheduler->lock);
    }
}

static struct scheduler *start_on(const struct device_list *list,
                                  const struct scheduler_options *options, struct error *error)
{
    struct scheduler *scheduler =
        allocate(sizeof *scheduler + list->count * sizeof(struct worker), error);
    if (!scheduler)
        return NULL;
    *scheduler = (struct scheduler){
        PTHREAD_MUTEX_INITIALIZER,
        PTHREAD_COND_INITIALIZER,
        .hang_seconds = options->hang_seconds > 0 ? options->hang_seconds : DEFAULT_HANG_SECONDS,
        .list = *list,
    };
    TAILQ_INIT(&scheduler->runs);
    host_start(&scheduler->host);
    start_workers(scheduler);
    if (options->self_test)
        test_devices(scheduler, options);
    if (scheduler_report(scheduler).ready)
        return scheduler;
    struct device_report first = scheduler_device_report(scheduler, 0);
    error_set(error, STATUS_DEVICE, "no device works; %s: %s", first.info.id, first.problem);
    scheduler_stop(scheduler);
    return NULL;
}

struct scheduler *scheduler_start(const struct scheduler_options *options, struct error *error)
{
    struct device_list list;
    if (!device_list_parse(&list, options->devices, error))
        return NULL;
    if (!*list.fallback) {
        struct scheduler *scheduler = start_on(&list, options, error);
        if (scheduler || strcmp(options->devices, "auto") != 0)
            return scheduler;
        struct error reason = *error;
        if (!device_list_parse(&list, "cpu", error))
            return NULL;
        snprintf(list.fallback, sizeof list.fallback, "%s", reason.message);
    }
    log_line(LOG_WARNING, "no GPU can be used, so running on the CPU: %s", list.fallback);
    return start_on(&list, options, error);
}

static bool join(struct worker *worker)
{
    struct scheduler *scheduler = worker->scheduler;
    while (worker->waiting_since > 0 &&
           scheduler_device_report(scheduler, worker->index).state != DEVICE_HUNG)
        clock_sleep(1e-3);
    if (scheduler_device_report(scheduler, worker->index).state == DEVICE_HUNG) {
        pthread_detach(worker->thread);
        return false;
    }
    return pthread_join(worker->thread, NULL) == 0;
}

void scheduler_stop(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    scheduler_wake_workers(scheduler);
    pthread_mutex_unlock(&scheduler->lock);

    host_stop(&scheduler->host);
    bool all_left = true;
    for (int i = 0; i < scheduler->list.count; i++)
        if (scheduler->workers[i].has_thread)
            all_left &= join(&scheduler->workers[i]);
    if (all_left) /* a hung worker may yet wake up */
        free(scheduler);
}
