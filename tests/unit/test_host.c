/* The order in which waiting tasks get the host's cores. */
#include <limits.h>

#include "base/clock.h"
#include "base/log.h"
#include "scheduler/internal.h"
#include "unit.h"

#define PUBLIC_TASKS 8

static atomic_int admitted;

struct entrant {
    struct task task;
    pthread_t thread;
    int place;
};

static void *take_a_turn(void *argument)
{
    struct entrant *entrant = argument;
    if (task_host_enter(&entrant->task, &(struct error){ 0 }))
        entrant->place = ++admitted;
    task_host_leave(&entrant->task);
    return NULL;
}

static const void *end_of(struct host *host, const struct waiters *waiters)
{
    pthread_mutex_lock(&host->lock);
    const void *end = waiters->tqh_last;
    pthread_mutex_unlock(&host->lock);
    return end;
}

static void join_queue(struct entrant *entrant, struct scheduler *scheduler, enum priority priority)
{
    struct host *host = &scheduler->host;
    struct waiters *waiters = priority == PRIORITY_PUBLIC ? &host->public_waiters : &host->waiters;
    const void *end = end_of(host, waiters);
    task_init(&entrant->task, scheduler, priority, 0);
    assert_int_equal(pthread_create(&entrant->thread, NULL, take_a_turn, entrant), 0);
    while (end_of(host, waiters) == end)
        clock_sleep(1e-3);
}

static void a_crowd_of_public_tasks_gets_every_other_turn(void **unused)
{
    (void)unused;
    struct scheduler *scheduler =
        scheduler_start(&(struct scheduler_options){ "cpu" }, &(struct error){ 0 });
    assert_non_null(scheduler);
    struct task holder;
    task_init(&holder, scheduler, PRIORITY_INTERACTIVE, 0);
    int cores = task_borrow_cores(&holder, INT_MAX);

    struct entrant entrants[PUBLIC_TASKS + 2] = { 0 };
    for (size_t i = 0; i < COUNT_OF(entrants); i++)
        join_queue(&entrants[i], scheduler,
                   i < PUBLIC_TASKS ? PRIORITY_PUBLIC : PRIORITY_INTERACTIVE);
    task_return_cores(&holder, 1);
    const int places[] = { 1, 3, 5, 6, 7, 8, 9, 10, 2, 4 };
    for (size_t i = 0; i < COUNT_OF(entrants); i++) {
        pthread_join(entrants[i].thread, NULL);
        assert_int_equal(entrants[i].place, places[i]);
    }
    task_return_cores(&holder, cores - 1);
    scheduler_stop(scheduler);
}

int main(void)
{
    log_set_level(LOG_CRIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_of_public_tasks_gets_every_other_turn),
    };
    return cmocka_run_group_tests_name("host", tests, NULL, NULL);
}
