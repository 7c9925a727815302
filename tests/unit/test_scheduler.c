/* The scheduler on plans that only count: order, the window, turns, and failing devices. */
#include "base/clock.h"
#include "base/log.h"
#include "scheduler/scheduler.h"
#include "unit.h"

static atomic_ullong steps_taken[2];

struct counting {
    int counter;
    bool endless;
};

static enum step count_step(struct piece *piece)
{
    const struct counting *counting = piece->recipe;
    steps_taken[counting->counter]++;
    if (counting->endless) {
        clock_sleep(PIECE_SLICE_SECONDS);
        return STEP_AGAIN;
    }
    piece_deliver(piece, &piece->first, sizeof piece->first);
    return STEP_DONE;
}

static struct run *open_run(struct task *task, uint64_t units, struct counting counting)
{
    struct plan plan = { .units = units,
                         .max_units = 1,
                         .step = count_step,
                         .recipe = &counting,
                         .recipe_size = sizeof counting };
    steps_taken[counting.counter] = 0;
    struct run *run = run_open(task, &plan, &(struct error){ 0 });
    assert_non_null(run);
    return run;
}

static bool drain_in_order(struct run *run, struct error *error)
{
    struct output output;
    for (uint64_t next = 0; run_has_more(run); next++) {
        if (!run_next(run, &output, error))
            return false;
        assert_int_equal(output.first, next);
        assert_memory_equal(output.bytes->data, &next, sizeof next);
        blob_release(output.bytes);
    }
    return true;
}

static void await_steps(int counter, uint64_t steps)
{
    while (steps_taken[counter] < steps)
        clock_sleep(1e-3);
}

static struct scheduler *start(const char *devices, struct task *task)
{
    struct scheduler *scheduler =
        scheduler_start(&(struct scheduler_options){ devices }, &(struct error){ 0 });
    assert_non_null(scheduler);
    task_init(task, scheduler, PRIORITY_INTERACTIVE, 0);
    return scheduler;
}

static void uneven_devices_all_work_and_outputs_come_in_order(void **unused)
{
    (void)unused;
    struct task task;
    struct scheduler *scheduler = start("slow:1,slow:2,slow:40", &task);
    struct run *run = open_run(&task, 400, (struct counting){ 0 });
    assert_true(drain_in_order(run, &(struct error){ 0 }));
    run_close(run);
    assert_int_equal(steps_taken[0], 400);
    uint64_t slowest = scheduler_device_report(scheduler, 2).pieces;
    assert_in_range(slowest, 1, scheduler_device_report(scheduler, 0).pieces - 1);
    scheduler_stop(scheduler);
}

static void a_reader_that_stalls_holds_up_only_its_own_run(void **unused)
{
    (void)unused;
    struct task task;
    struct scheduler *scheduler = start("cpu", &task);
    struct run *stalled = open_run(&task, 100000, (struct counting){ 0 });
    struct run *eager = open_run(&task, 2000, (struct counting){ 1 });
    assert_true(drain_in_order(eager, &(struct error){ 0 }));
    assert_in_range(steps_taken[0], 1, 64);
    run_close(stalled);
    run_close(eager);
    scheduler_stop(scheduler);
}

/* Steps that an endless run gets while an endless request gets 48. */
static uint64_t steps_beside_a_request(enum priority priority)
{
    struct task request, other;
    struct scheduler *scheduler = start("cpu", &request);
    task_init(&other, scheduler, priority, 0);
    struct run *first = open_run(&request, 1, (struct counting){ 0, true });
    struct run *second = open_run(&other, 1, (struct counting){ 1, true });
    await_steps(0, 48);
    uint64_t share = steps_taken[1] * 48 / steps_taken[0];
    run_close(first);
    run_close(second);
    scheduler_stop(scheduler); /* returns only because endless pieces can be cancelled */
    return share;
}

static void equals_share_and_a_job_yields_but_does_not_starve(void **unused)
{
    (void)unused;
    assert_in_range(steps_beside_a_request(PRIORITY_INTERACTIVE), 16, 144);
    assert_in_range(steps_beside_a_request(PRIORITY_JOB), 1, 15);
}

static enum step slice_step(struct piece *piece)
{
    clock_sleep(PIECE_SLICE_SECONDS);
    piece_deliver(piece, &piece->first, sizeof piece->first);
    return STEP_DONE;
}

/* As a movie is, with a run for each frame. */
static void a_job_of_many_short_runs_yields_too(void **unused)
{
    (void)unused;
    struct task request, job;
    struct scheduler *scheduler = start("cpu", &request);
    task_init(&job, scheduler, PRIORITY_JOB, 0);
    struct run *endless = open_run(&request, 1, (struct counting){ 0, true });
    int runs = 0;
    for (struct error error; steps_taken[0] < 48; runs++) {
        struct run *run = run_open(&job, &(struct plan){ 1, .step = slice_step }, &error);
        assert_true(run && drain_in_order(run, &error));
        run_close(run);
    }
    assert_in_range(runs, 1, 15);
    run_close(endless);
    scheduler_stop(scheduler);
}

static void a_failed_piece_goes_to_another_device(void **unused)
{
    (void)unused;
    struct task task;
    struct scheduler *scheduler = start("failing:3,slow:2", &task);
    struct run *run = open_run(&task, 200, (struct counting){ 0 });
    assert_true(drain_in_order(run, &(struct error){ 0 }));
    run_close(run);
    assert_int_equal(steps_taken[0], 201);
    assert_int_equal(scheduler_device_report(scheduler, 0).state, DEVICE_FAILED);
    assert_false(scheduler_report(scheduler).spoiled);
    scheduler_stop(scheduler);
}

static void a_piece_that_breaks_devices_breaks_only_two(void **unused)
{
    (void)unused;
    struct task task;
    struct error error = { 0 };
    struct scheduler *scheduler = start("sticky:1,sticky:1,sticky:1,sticky:1", &task);
    struct run *run = open_run(&task, 1, (struct counting){ 0 });
    assert_false(drain_in_order(run, &error));
    run_close(run);
    assert_int_equal(error.status, STATUS_DEVICE);
    assert_int_equal(scheduler_report(scheduler).ready, 2);
    assert_true(scheduler_report(scheduler).spoiled);
    scheduler_stop(scheduler);
}

int main(void)
{
    log_set_level(LOG_CRIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uneven_devices_all_work_and_outputs_come_in_order),
        cmocka_unit_test(a_reader_that_stalls_holds_up_only_its_own_run),
        cmocka_unit_test(equals_share_and_a_job_yields_but_does_not_starve),
        cmocka_unit_test(a_job_of_many_short_runs_yields_too),
        cmocka_unit_test(a_failed_piece_goes_to_another_device),
        cmocka_unit_test(a_piece_that_breaks_devices_breaks_only_two),
    };
    return cmocka_run_group_tests_name("scheduler", tests, NULL, NULL);
}
