/* CPU devices that misbehave, for build/mandeld-faulty and the unit tests.
 *
 *   slow:MS     takes that much longer over every step
 *   failing:N   fails from its Nth step on, like a lost card
 *   sticky:N    the same, with an error that spoils the process
 *   oom:N       has no memory from its Nth step on
 *   hung:N      never finishes its Nth step
 *   refusing    will not multiply matrices or run the FFT, as a card that works may refuse to
 *   wrong       garbles every copy
 *   miscounting spoils the first pixel of every picture
 *
 * Steps are counted once the scheduler has started, so only the last two meet the self test.
 * TEST_GPU_COUNT is how many GPUs there seem to be. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "device/kinds.h"
#include "kernels/fractal/launch.h"
#include "scheduler/scheduler.h"

enum misdeed { SLOW, FAILING, STICKY, OUT_OF_MEMORY, HUNG, REFUSING, WRONG, MISCOUNTING, MISDEEDS };

static const char *const names[MISDEEDS] = { "slow", "failing",  "sticky", "oom",
                                             "hung", "refusing", "wrong",  "miscounting" };
static struct device_ops kinds[MISDEEDS];
static atomic_bool starting;

/* A device has a thread of its own. */
static _Thread_local enum misdeed misdeed;
static _Thread_local long amount, steps;
static _Thread_local const struct kernels *real_kernels;
static _Thread_local struct kernels faulty_kernels;

static int miscount(void *queue, const struct escape_args *args)
{
    int code = real_kernels->escape(queue, args);
    *(uint8_t *)args->pixels = 99;
    return code;
}

static int refuse(void *queue, const struct matmul_args *args)
{
    (void)queue, (void)args;
    return REFUSING;
}

static int refuse_fft(void *queue, const struct fft_orbit_args *args)
{
    (void)queue, (void)args;
    return REFUSING;
}

static bool faulty_open(struct device *device, const char *option, struct error *error)
{
    misdeed = device->ops - kinds;
    amount = strtol(option, NULL, 10);
    device->info.kind = cpu_device.kind;
    if (!cpu_device.open(device, "", error))
        return false;
    real_kernels = device->kernels;
    faulty_kernels = *real_kernels;
    device->kernels = &faulty_kernels;
    if (misdeed == MISCOUNTING)
        faulty_kernels.escape = miscount;
    if (misdeed == REFUSING) {
        faulty_kernels.matmul = refuse;
        faulty_kernels.fft_orbit = refuse_fft;
    }
    return true;
}

static int faulty_poll(void *queue)
{
    if (starting || misdeed > HUNG)
        return cpu_device.poll(queue);
    if (misdeed == SLOW)
        clock_sleep((double)amount / 1000);
    if (misdeed == SLOW || ++steps < amount)
        return cpu_device.poll(queue);
    while (misdeed == HUNG)
        pause();
    return misdeed;
}

static int faulty_copy(void *queue, void *to, const void *from, size_t bytes)
{
    int code = cpu_device.copy(queue, to, from, bytes);
    if (misdeed == WRONG)
        memset(to, 0x55, bytes);
    return code;
}

static enum fault faulty_explain(int code, const char **text)
{
    *text = code == OUT_OF_MEMORY ? "out of memory" : "a simulated fault";
    if (code == REFUSING)
        return FAULT_REQUEST;
    return code == OUT_OF_MEMORY ? FAULT_NO_MEMORY : code == STICKY ? FAULT_PROCESS : FAULT_DEVICE;
}

__attribute__((constructor)) static void add_kinds(void)
{
    for (int i = 0; i < MISDEEDS; i++) {
        kinds[i] = cpu_device;
        kinds[i].kind = names[i];
        kinds[i].open = faulty_open;
        kinds[i].poll = faulty_poll;
        kinds[i].copy = faulty_copy;
        kinds[i].explain = faulty_explain;
        device_add_kind(&kinds[i]);
    }
}

int __real_cuda_device_count(struct error *);

int __wrap_cuda_device_count(struct error *error)
{
    const char *count = getenv("TEST_GPU_COUNT");
    return count ? (int)strtol(count, NULL, 10) : __real_cuda_device_count(error);
}

struct scheduler *__real_scheduler_start(const struct scheduler_options *, struct error *);

struct scheduler *__wrap_scheduler_start(const struct scheduler_options *options,
                                         struct error *error)
{
    starting = true;
    struct scheduler *scheduler = __real_scheduler_start(options, error);
    starting = false;
    return scheduler;
}
