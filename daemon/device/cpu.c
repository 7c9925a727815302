/* The CPU as a device. `cpu:avx2` and the like force an instruction set. */
#include "kernels/cpu/cpu.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "device/kinds.h"

/* Roughly what a core is to a large GPU. */
#define SPEED_PER_THREAD (1.0 / 256)

static bool pick_kernels(struct device *device, const char *option, struct error *error)
{
    const struct {
        const char *name;
        const struct kernels *kernels;
        bool supported;
    } sets[] = {
#ifdef WITH_AVX512
        { "avx512", &cpu_kernels_avx512,
          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
              __builtin_cpu_supports("avx512vl") },
#endif
#ifdef WITH_AVX2
        { "avx2", &cpu_kernels_avx2,
          __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") },
#endif
        { "portable", &cpu_kernels_portable, true },
    };
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (sets[i].supported && (!*option || strcmp(option, sets[i].name) == 0)) {
            device->kernels = sets[i].kernels;
            snprintf(device->info.name, sizeof device->info.name, "CPU, %d threads, %s",
                     device->info.processors, sets[i].name);
            return true;
        }
    }
    return fail(error, STATUS_DEVICE, "this processor or build lacks the instruction set '%s'",
                option);
}

static bool cpu_open(struct device *device, const char *option, struct error *error)
{
    device->info.processors = MAX(usable_cores() / device->siblings, 1);
    device->info.memory_bytes = memory_installed();
    device->info.f64_ratio = 2; /* a vector holds half as many */
    device->streams = 1;
    device->speed = device->info.processors * SPEED_PER_THREAD;
    device->host_memory = device->synchronous = true;
    if (!pick_kernels(device, option, error))
        return false;
    device->context = thread_pool_start(device->info.processors);
    return device->context || fail(error, STATUS_SYSTEM, "its threads could not be started");
}

static void cpu_close(struct device *device)
{
    thread_pool_stop(device->context);
}

static void *cpu_allocate(size_t bytes)
{
    return aligned_alloc(64, bytes);
}

static void *cpu_queue(struct device *device, int stream, bool urgent)
{
    (void)stream, (void)urgent;
    return device->context;
}

static int cpu_copy(void *pool, void *to, const void *from, size_t bytes)
{
    (void)pool;
    memcpy(to, from, bytes);
    return 0;
}

static int cpu_is_idle(void *pool)
{
    (void)pool;
    return 0;
}

static int cpu_follow(void *queue, void *other)
{
    (void)queue, (void)other;
    return 0;
}

static enum fault cpu_explain(int code, const char **text)
{
    *text = strerror(code);
    return code == ENOMEM ? FAULT_NO_MEMORY : FAULT_DEVICE;
}

const struct device_ops cpu_device = {
    .kind = "cpu",
    .open = cpu_open,
    .close = cpu_close,
    .allocate = cpu_allocate,
    .free = free,
    .allocate_host = cpu_allocate,
    .free_host = free,
    .queue = cpu_queue,
    .copy = cpu_copy,
    .poll = cpu_is_idle,
    .wait = cpu_is_idle,
    .mark = cpu_is_idle,
    .follow = cpu_follow,
    .explain = cpu_explain,
};
