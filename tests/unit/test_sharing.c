/* How devices divide a run. A slow unit lasts until the sharing that is expected has come about, so
 * a run ends only if it does, however long that takes. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "device/kinds.h"
#include "scheduler/scheduler.h"
#include "unit.h"

#define EIGHT "card:1,card:1,card:1,card:1,card:1,card:1,card:1,card:1"

static atomic_int cards_opened, cards_on_slow_units, pieces_begun;
static _Thread_local bool has_had_slow_unit;

/* `card:SPEED` has a GPU's streams. */
static bool card_open(struct device *device, const char *option, struct error *error)
{
    if (!cpu_device.open(device, "", error))
        return false;
    device->speed = strtod(option, NULL);
    device->streams = DEVICE_MAX_STREAMS;
    cards_opened++;
    return true;
}

struct picture {
    uint64_t slow_from, slow_to;
    bool slow_cards_stall;
};

static enum step draw(struct piece *piece)
{
    const struct picture *picture = piece->recipe;
    bool *has_begun = piece->state;
    pieces_begun += !*has_begun;
    piece->ran_out = *has_begun;
    *has_begun = true;
    uint64_t from = MAX(piece->first, picture->slow_from);
    if (from < MIN(piece->first + piece->count, picture->slow_to)) {
        cards_on_slow_units += !has_had_slow_unit;
        has_had_slow_unit = true;
        if (cards_on_slow_units < cards_opened ||
            (picture->slow_cards_stall && piece->device->speed < 1)) {
            piece->progress = (double)(from - piece->first) / (double)piece->count;
            clock_sleep(1e-4);
            return STEP_AGAIN;
        }
    }
    piece_deliver(piece, &piece->device->speed, sizeof piece->device->speed);
    return STEP_DONE;
}

static struct scheduler *start(const char *devices, struct task *task)
{
    cards_opened = cards_on_slow_units = pieces_begun = 0;
    struct scheduler *scheduler =
        scheduler_start(&(struct scheduler_options){ devices }, &(struct error){ 0 });
    assert_non_null(scheduler);
    task_init(task, scheduler, PRIORITY_INTERACTIVE, 60);
    return scheduler;
}

/* Checks that each unit comes once and in order, and gives the least speed of those who made them.
 */
static double slowest_maker(struct task *task, const struct plan *plan)
{
    struct error error = { 0 };
    struct run *run = run_open(task, plan, &error);
    assert_non_null(run);
    uint64_t next = 0;
    double slowest = 1e9;
    for (struct output output; run_has_more(run); next += output.count) {
        if (!run_next(run, &output, &error))
            fail_msg("%s", error.message);
        assert_int_equal(output.first, next);
        slowest = MIN(slowest, *(const double *)output.bytes->data);
        blob_release(output.bytes);
    }
    assert_int_equal(next, plan->units);
    run_close(run);
    return slowest;
}

/* As a 1080p frame's is. */
static struct plan plan_of(const struct picture *picture, uint64_t units)
{
    return (struct plan){ .units = units,
                          .first_units = 72,
                          .min_units = 17,
                          .is_sliced = true,
                          .step = draw,
                          .state_size = sizeof(bool),
                          .recipe = picture,
                          .recipe_size = sizeof *picture };
}

static double share(const char *devices, uint64_t units, struct picture picture)
{
    struct task task;
    struct scheduler *scheduler = start(devices, &task);
    struct plan plan = plan_of(&picture, units);
    double slowest = slowest_maker(&task, &plan);
    scheduler_stop(scheduler);
    return slowest;
}

static void an_easy_frame_is_one_piece_on_a_fast_device(void **unused)
{
    (void)unused;
    assert_true(share("card:0.1,card:1,card:0.5,card:1", 68, (struct picture){ 0 }) == 1);
    assert_int_equal(pieces_begun, 1);
}

static void a_slow_frame_reaches_every_device(void **unused)
{
    (void)unused;
    share(EIGHT, 68, (struct picture){ 0, 68 });
    share(EIGHT, 8, (struct picture){ 0, 8 });
}

static void so_does_a_slow_part_of_an_easy_picture(void **unused)
{
    (void)unused;
    share(EIGHT, 68, (struct picture){ 36, 68 });
    share("card:1,card:1,card:1", 2000, (struct picture){ 1000, 1040 });
}

static void a_fast_device_takes_over_from_a_slow_one(void **unused)
{
    (void)unused;
    assert_true(share("card:1,card:0.02", 1000, (struct picture){ 0, 1000, true }) == 1);
}

/* The first two know that they are too small, and the third finds out. */
static void devices_with_no_room_leave_a_run_to_one_that_has(void **unused)
{
    (void)unused;
    struct task task;
    struct scheduler *scheduler = start("cramped-cpu,cramped-cpu,crowded-cpu,cpu", &task);
    struct picture easy = { 0 };
    struct plan plan = plan_of(&easy, 200);
    plan.max_units = 1;
    plan.preload = true;
    plan.inputs[0] = blob_new(40 * MIB, "an input", &(struct error){ 0 });
    for (int frame = 0; frame < 3; frame++)
        slowest_maker(&task, &plan);
    assert_int_equal(scheduler_device_report(scheduler, 3).pieces, 600);
    for (int i = 0; i < 3; i++)
        assert_int_equal(scheduler_device_report(scheduler, i).failures, 0);
    scheduler_stop(scheduler);
    blob_release(plan.inputs[0]);
}

int main(void)
{
    static struct device_ops card;
    card = cpu_device;
    card.kind = "card";
    card.open = card_open;
    device_add_kind(&card);
    log_set_level(LOG_CRIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_easy_frame_is_one_piece_on_a_fast_device),
        cmocka_unit_test(a_slow_frame_reaches_every_device),
        cmocka_unit_test(so_does_a_slow_part_of_an_easy_picture),
        cmocka_unit_test(a_fast_device_takes_over_from_a_slow_one),
        cmocka_unit_test(devices_with_no_room_leave_a_run_to_one_that_has),
    };
    return cmocka_run_group_tests_name("sharing", tests, NULL, NULL);
}
