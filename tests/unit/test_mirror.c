/* Inputs that several streams share, on the devices under test and on one whose streams do their
 * work as late, and in as wrong an order, as a GPU may. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "device/kinds.h"
#include "scheduler/uploads.h"
#include "unit.h"

#define INPUT_BYTES (2 * PIECE_PRELOAD_BYTES + 12345)
#define UNITS 6
#define SAMPLE_BYTES 64
#define RUNS 3

/* ---- The late device ---- */

struct command {
    void *to;
    const void *from;
    size_t bytes;
    const struct late_queue *other; /* if any, this waits until it has done `until` */
    size_t until;
};

static struct late_queue {
    struct command ring[16];
    size_t entered, done, marked;
} late_queues[DEVICE_MAX_STREAMS];

static atomic_size_t bytes_uploaded, largest_copy, waits;
static unsigned seed;

static bool late_open(struct device *device, const char *option, struct error *error)
{
    bool opened = cpu_device.open(device, option, error);
    device->streams = DEVICE_MAX_STREAMS;
    device->host_memory = false;
    return opened;
}

static void *late_allocate(size_t bytes)
{
    return calloc(1, bytes);
}

static void *late_queue(struct device *device, int stream, bool urgent)
{
    (void)device, (void)urgent;
    return &late_queues[stream];
}

static int enter(struct late_queue *queue, void *to, const void *from, size_t bytes,
                 const struct late_queue *other)
{
    size_t at = queue->entered++ % COUNT_OF(queue->ring);
    queue->ring[at] = (struct command){ to, from, bytes, other, other ? other->marked : 0 };
    return 0;
}

static int late_copy(void *queue, void *to, const void *from, size_t bytes)
{
    bytes_uploaded += bytes > SAMPLE_BYTES ? bytes : 0;
    largest_copy = MAX(largest_copy, bytes);
    return enter(queue, to, from, bytes, NULL);
}

static int late_mark(void *context)
{
    struct late_queue *queue = context;
    queue->marked = queue->entered;
    return 0;
}

static int late_follow(void *queue, void *other)
{
    return enter(queue, NULL, NULL, 0, other);
}

/* An upload takes many more polls than anything else does. */
static int late_poll(void *context)
{
    struct late_queue *queue = context;
    if (queue->done == queue->entered)
        return 0;
    const struct command *next = &queue->ring[queue->done % COUNT_OF(queue->ring)];
    if (next->other ? next->other->done < next->until
                    : rand_r(&seed) % (next->bytes > SAMPLE_BYTES ? 5000 : 2))
        return DEVICE_PENDING;
    if (next->bytes)
        memcpy(next->to, next->from, next->bytes);
    queue->done++;
    return DEVICE_PENDING;
}

static int late_wait(void *queue)
{
    waits++;
    while (late_poll(queue) == DEVICE_PENDING)
        continue;
    return 0;
}

/* ---- Runs that read samples of one input ---- */

static size_t sample_start(uint64_t unit)
{
    return (INPUT_BYTES - SAMPLE_BYTES) / (UNITS - 1) * (UNITS - 1 - unit);
}

static enum step read_sample(struct piece *piece)
{
    const char *mirror = piece_mirror(piece, piece->inputs[0]);
    if (mirror)
        piece_deliver(piece, mirror + sample_start(piece->first), SAMPLE_BYTES);
    return STEP_DONE;
}

static struct blob *new_input(int round)
{
    struct blob *input = blob_new(INPUT_BYTES, "the input", &(struct error){ 0 });
    assert_non_null(input);
    memset(input->data, 0xff, input->size);
    for (int unit = 0; unit < UNITS; unit++)
        memset((char *)input->data + sample_start(unit), 1 + round * UNITS + unit, SAMPLE_BYTES);
    return input;
}

static void check_samples(struct run *run, const struct blob *input)
{
    struct output output;
    while (run_has_more(run)) {
        assert_true(run_next(run, &output, &(struct error){ 0 }));
        assert_memory_equal(output.bytes->data, (char *)input->data + sample_start(output.first),
                            SAMPLE_BYTES);
        blob_release(output.bytes);
    }
}

/* Each round has a new input, and in odd ones the run that begins to send it is abandoned. */
static void share_inputs(const char *devices, bool preload, int rounds)
{
    struct error error;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ devices }, &error);
    assert_non_null(scheduler);
    for (int round = 0; round < rounds; round++) {
        struct plan plan = { UNITS, .max_units = 1, .step = read_sample,
                             .inputs = { new_input(round) }, .preload = preload };
        struct task tasks[RUNS];
        struct run *runs[RUNS];
        for (int i = 0; i < RUNS; i++) {
            task_init(&tasks[i], scheduler, i % 2 ? PRIORITY_INTERACTIVE : PRIORITY_JOB, 0);
            assert_non_null(runs[i] = run_open(&tasks[i], &plan, &error));
        }
        clock_sleep(1e-4 * round);
        for (int i = 0; i < RUNS; i++) {
            if (i > 0 || round % 2 == 0)
                check_samples(runs[i], plan.inputs[0]);
            run_close(runs[i]);
        }
        blob_release(plan.inputs[0]);
    }
    scheduler_stop(scheduler);
}

static void share_inputs_late(bool preload)
{
    bytes_uploaded = largest_copy = waits = 0;
    share_inputs("late", preload, 6);
    assert_int_equal(bytes_uploaded, 6 * INPUT_BYTES);
    assert_int_equal(largest_copy, preload ? PIECE_PRELOAD_BYTES : INPUT_BYTES);
    assert_int_equal(waits, 0);
}

static void an_input_is_sent_once_and_the_worker_never_waits(void **unused)
{
    (void)unused;
    share_inputs_late(false);
}

static void a_preloaded_input_is_sent_in_parts(void **unused)
{
    (void)unused;
    share_inputs_late(true);
}

static enum step stage_sample(struct piece *piece)
{
    const char *sample = (char *)piece->inputs[0]->data + sample_start(piece->first);
    piece_deliver(piece, piece_stage(piece, sample, SAMPLE_BYTES), SAMPLE_BYTES);
    return STEP_DONE;
}

/* What has arrived ends within a sample. */
static void a_copy_waits_for_the_transfer_that_it_reads(void **unused)
{
    (void)unused;
    struct error error;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ "late" }, &error);
    assert_non_null(scheduler);
    for (int round = 0; round < UNITS; round++) {
        struct plan plan = { UNITS, .max_units = 1, .step = stage_sample,
                             .inputs = { new_input(round) } };
        struct transfer *transfer =
            transfer_begin(scheduler, plan.inputs[0], sample_start(round) + SAMPLE_BYTES / 2);
        struct task task;
        task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
        struct run *run = run_open(&task, &plan, &error);
        assert_non_null(run);
        check_samples(run, plan.inputs[0]);
        run_close(run);
        transfer_end(transfer);
        blob_release(plan.inputs[0]);
    }
    scheduler_stop(scheduler);
}

static void streams_of_the_real_devices_share_inputs(void **unused)
{
    (void)unused;
    const char *devices = getenv("TEST_DEVICES");
    if (!devices || !strstr(devices, "cuda"))
        skip();
    share_inputs(devices, false, 20);
    share_inputs(devices, true, 20);
}

int main(void)
{
    static struct device_ops late;
    late = cpu_device;
    late.kind = "late";
    late.open = late_open;
    late.allocate = late_allocate;
    late.queue = late_queue;
    late.copy = late_copy;
    late.poll = late_poll;
    late.wait = late_wait;
    late.mark = late_mark;
    late.follow = late_follow;
    device_add_kind(&late);

    log_set_level(LOG_CRIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_is_sent_once_and_the_worker_never_waits),
        cmocka_unit_test(a_preloaded_input_is_sent_in_parts),
        cmocka_unit_test(a_copy_waits_for_the_transfer_that_it_reads),
        cmocka_unit_test(streams_of_the_real_devices_share_inputs),
    };
    return cmocka_run_group_tests_name("mirror", tests, NULL, NULL);
}
