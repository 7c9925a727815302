/* The real scheduler on eight simulated devices of uneven speed, which it is not told. Prints its
 * efficiency in percent: the time that perfect sharing would take, over the time that it took. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "device/kinds.h"
#include "scheduler/scheduler.h"

#define DEVICES "sim:1,sim:1,sim:1,sim:0.8,sim:0.6,sim:0.5,sim:0.3,sim:0.2"
#define TOTAL_SPEED 5.4
#define UNITS 4000

/* Like a GPU, it works through what its streams queue, one thing after another. */
struct simulated {
    double speed, busy_until;
    struct stream {
        struct simulated *device;
        double done_at;
    } streams[DEVICE_MAX_STREAMS];
};

static bool simulated_open(struct device *device, const char *option, struct error *error)
{
    struct simulated *simulated = device->context = calloc(1, sizeof *simulated);
    if (!simulated)
        return fail_no_memory(error);
    simulated->speed = strtod(option, NULL);
    device->streams = DEVICE_MAX_STREAMS;
    device->speed = 1;
    device->host_memory = true;
    return true;
}

static void simulated_close(struct device *device)
{
    free(device->context);
}

static void *simulated_queue(struct device *device, int stream, bool urgent)
{
    (void)urgent;
    struct simulated *simulated = device->context;
    simulated->streams[stream].device = simulated;
    return &simulated->streams[stream];
}

static int simulated_poll(void *stream)
{
    return clock_now() < ((struct stream *)stream)->done_at ? DEVICE_PENDING : 0;
}

/* A unit's share of the work. As in the home view, the middle costs ten times the edges. */
static double weight_of(uint64_t unit)
{
    return (1 + 9 * pow(sin(M_PI * ((double)unit + 0.5) / UNITS), 2)) / 5.5 / UNITS;
}

static enum step simulate(struct piece *piece)
{
    double seconds = 0;
    for (uint64_t unit = piece->first; unit < piece->first + piece->count; unit++)
        seconds += weight_of(unit) * *(const double *)piece->recipe;
    struct stream *stream = piece->queue;
    struct simulated *device = stream->device;
    device->busy_until = fmax(device->busy_until, clock_now()) + seconds / device->speed;
    stream->done_at = device->busy_until;
    return STEP_DONE;
}

static bool discard(void *context, struct output output, struct error *error)
{
    (void)context, (void)error;
    blob_release(output.bytes);
    return true;
}

int main(int count, char **words)
{
    static struct device_ops kind;
    kind = cpu_device;
    kind.kind = "sim";
    kind.open = simulated_open;
    kind.close = simulated_close;
    kind.queue = simulated_queue;
    kind.poll = simulated_poll;
    device_add_kind(&kind);

    struct error error;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ DEVICES }, &error);
    if (count != 2 || !scheduler)
        return EXIT_FAILURE;
    double ideal_seconds = strtod(words[1], NULL), work_seconds = ideal_seconds * TOTAL_SPEED;
    struct plan plan = { .units = UNITS,
                         .first_units = 8,
                         .step = simulate,
                         .recipe = &work_seconds,
                         .recipe_size = sizeof work_seconds };
    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    double start = clock_now();
    bool done = run_each(&task, &plan, discard, NULL, &error);
    printf("%f\n", 100 * ideal_seconds / (clock_now() - start));
    scheduler_stop(scheduler);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
