/* The scheduler on plans that only count: order, the window, turns, and failing devices. */
#include "base/clock.h"
#include "base/log.h"
#include "scheduler/scheduler.h"
#include "unit.h"

static atomic_ullong steps_taken[2];
static _Atomic double seconds_taken[2];

struct counting {
    int counter;
    bool endless;
    /* The devices wait for each other at this step of theirs, so that none misses the run. */
    int meeting_step;
    pthread_barrier_t *meeting;
};

static void take_slice(int counter)
{
    double began = clock_now();
    clock_sleep(PIECE_SLICE_SECONDS);
    seconds_taken[counter] = seconds_taken[counter] + clock_now() - began; /* one writer */
}

static enum step count_step(struct piece *piece)
{
    static _Thread_local int steps_of_device;
    const struct counting *counting = piece->recipe;
    steps_taken[counting->counter]++;
    if (++steps_of_device == counting->meeting_step)
        pthread_barrier_wait(counting->meeting);
    if (counting->endless) {
        take_slice(counting->counter);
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

static struct scheduler *start(const char *devices, struct task *task)
{
    struct scheduler *scheduler =
        scheduler_start(&(struct scheduler_options){ devices }, &(struct error){ 0 });
    assert_non_null(scheduler);
    seconds_taken[0] = seconds_taken[1] = 0;
    task_init(task, scheduler, PRIORITY_INTERACTIVE, 0);
    return scheduler;
}

static void uneven_devices_all_work_and_outputs_come_in_order(void **unused)
{
    (void)unused;
    struct task task;
    struct scheduler *scheduler = start("slow:1,slow:2,slow:40", &task);
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, 3);
    struct run *run = open_run(&task, 400, (struct counting){ .meeting_step = 1, &meeting });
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

/* Whether the other has had between these shares of the request's time. A step that is held up is
 * charged in full, and the turns after it make up for that. */
static bool share_has_settled(double least, double most, double began)
{
    double request = seconds_taken[0], other = seconds_taken[1];
    if (clock_now() - began > 60)
        fail_msg("%g seconds beside the request's %g", other, request);
    return steps_taken[0] >= 48 && other >= least * request && other <= most * request;
}

static void await_share_beside_a_request(enum priority priority, double least, double most)
{
    struct task request, other;
    struct scheduler *scheduler = start("cpu", &request);
    task_init(&other, scheduler, priority, 0);
    struct run *first = open_run(&request, 1, (struct counting){ 0, true });
    struct run *second = open_run(&other, 1, (struct counting){ 1, true });
    for (double began = clock_now(); !share_has_settled(least, most, began);)
        clock_sleep(1e-3);
    run_close(first);
    run_close(second);
    scheduler_stop(scheduler); /* returns only because endless pieces can be cancelled */
}

static void equals_share_and_a_job_yields_but_does_not_starve(void **unused)
{
    (void)unused;
    await_share_beside_a_request(PRIORITY_INTERACTIVE, 1.0 / 3, 3);
    await_share_beside_a_request(PRIORITY_JOB, 1.0 / 32, 1.0 / 4);
}

static void public_runs_have_one_share_between_them(void **unused)
{
    (void)unused;
    struct task request, public;
    struct scheduler *scheduler = start("cpu", &request);
    task_init(&public, scheduler, PRIORITY_PUBLIC, 0);
    struct run *runs[101];
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        runs[i] = open_run(i ? &public : &request, 1, (struct counting){ i > 0, true });
    for (double began = clock_now(); !share_has_settled(1.0 / 8, 1.0 / 2, began);)
        clock_sleep(1e-3);
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        run_close(runs[i]);
    scheduler_stop(scheduler);
}

struct hoarding {
    size_t bytes;
    bool endless;
    atomic_int *begun;
};

static enum step hoard_step(struct piece *piece)
{
    const struct hoarding *hoarding = piece->recipe;
    void **scratch = piece->state;
    if (!*scratch && (*scratch = piece_scratch(piece, hoarding->bytes)))
        ++*hoarding->begun;
    clock_sleep(1e-3);
    return hoarding->endless ? STEP_AGAIN : STEP_DONE;
}

static struct run *open_hoarder(struct task *task, struct hoarding hoarding)
{
    struct plan plan = { .units = 1,
                         .step = hoard_step,
                         .state_size = sizeof(void *),
                         .recipe = &hoarding,
                         .recipe_size = sizeof hoarding };
    return run_open(task, &plan, &(struct error){ 0 });
}

static void finish(struct run *run)
{
    struct output output;
    assert_true(run_next(run, &output, &(struct error){ 0 }));
    blob_release(output.bytes);
    run_close(run);
}

static void parked_scratch_holds_up_only_large_pieces_of_its_priority(void **unused)
{
    (void)unused;
    memory_set_limit(64 * MIB);
    for (int priority = 0; priority < PRIORITIES; priority++) {
        struct task hoarder, other;
        struct scheduler *scheduler = start("cpu", &hoarder);
        task_init(&hoarder, scheduler, priority, 60);
        task_init(&other, scheduler, (priority + 1) % PRIORITIES, 60);
        atomic_int large = 0, rest = 0;
        struct run *parked = open_hoarder(&hoarder, (struct hoarding){ 32 * MIB, true, &large });
        struct run *waiting = open_hoarder(&hoarder, (struct hoarding){ 32 * MIB, false, &large });
        struct run *middling[7]; /* the four that wait must not use up the share later */
        for (size_t i = 0; i < COUNT_OF(middling); i++)
            middling[i] = open_hoarder(&hoarder, (struct hoarding){ MIB / 2, true, &rest });

        finish(open_hoarder(&hoarder, (struct hoarding){ 64 * KIB, false, &rest }));
        finish(open_hoarder(&other, (struct hoarding){ 32 * MIB, false, &rest }));
        assert_int_equal(large, 1);
        assert_int_equal(rest, 3 + 2); /* the reserve is 2 MiB */

        run_close(parked);
        finish(waiting);
        for (size_t i = 0; i < COUNT_OF(middling); i++)
            run_close(middling[i]);
        scheduler_stop(scheduler);
    }
    memory_set_limit(0);
}

static enum step slice_step(struct piece *piece)
{
    take_slice(1);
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
    for (double began = clock_now(); !share_has_settled(1.0 / 48, 1.0 / 4, began);) {
        struct error error;
        struct run *run = run_open(&job, &(struct plan){ 1, .step = slice_step }, &error);
        assert_true(run && drain_in_order(run, &error));
        run_close(run);
    }
    run_close(endless);
    scheduler_stop(scheduler);
}

static void a_failed_piece_goes_to_another_device(void **unused)
{
    (void)unused;
    struct task task;
    struct scheduler *scheduler = start("failing:3,slow:2", &task);
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, 2);
    struct run *run = open_run(&task, 200, (struct counting){ .meeting_step = 3, &meeting });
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
        cmocka_unit_test(public_runs_have_one_share_between_them),
        cmocka_unit_test(parked_scratch_holds_up_only_large_pieces_of_its_priority),
        cmocka_unit_test(a_job_of_many_short_runs_yields_too),
        cmocka_unit_test(a_failed_piece_goes_to_another_device),
        cmocka_unit_test(a_piece_that_breaks_devices_breaks_only_two),
    };
    return cmocka_run_group_tests_name("scheduler", tests, NULL, NULL);
}
