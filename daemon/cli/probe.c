#include "matrix/probe.h"

#include <inttypes.h>

#include "cli/command.h"

#define MILLION 1000000

static const uint64_t sizes[] = { 1, 5, 10, 50, 100 }; /* in millions of elements */

static const struct param probe_params[] = {
    { "millions", PARAM_COUNT, .fallback = "100", .min = 1, .max = 100,
      .help = "The most elements to try, in millions" },
    { 0 },
};

static bool probe_device(struct task *task, int index, uint64_t most, struct error *error)
{
    struct device_info device = scheduler_device_report(task->scheduler, index).info;
    printf("%s%s  %s\n", index ? "\n" : "", device.id, device.name);
    struct probe_rates rates;
    if (!probe_rates(task, index, most * MILLION, &rates, error))
        return false;
    printf("  f32 FMA         %10.1f G/s\n", rates.f32_fma / 1e9);
    printf("  f64 FMA         %10.1f G/s\n", rates.f64_fma / 1e9);
    printf("  copy bandwidth  %10.1f GB/s, read and written\n", rates.copied_bytes / 1e9);
    puts("  five-step integer loop, verified:\n"
         "     elements  with allocation and transfer  with transfer  compute alone");

    for (size_t i = 0; i < COUNT_OF(sizes) && sizes[i] <= most; i++) {
        uint64_t elements = sizes[i] * MILLION;
        struct probe_times times;
        if (!probe_five_steps(task, index, elements, &times, error))
            return false;
        printf("  %3" PRIu64 " million %26.3f ms %11.3f ms %11.4f ms %8.1f GB/s\n", sizes[i],
               times.with_allocation * 1e3, times.with_transfer * 1e3, times.compute * 1e3,
               2.0 * (double)(elements * sizeof(int32_t)) / times.compute / 1e9);
    }
    return true;
}

static bool probe(const struct args *args, struct error *error)
{
    uint64_t most;
    struct scheduler *scheduler =
        params_parse(probe_params, args, &most, error) ? command_start_devices(args, error) : NULL;
    if (!scheduler)
        return false;
    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    int devices = scheduler_report(scheduler).devices, failures = 0;
    for (int i = 0; i < devices; i++) {
        if (!probe_device(&task, i, most, error)) {
            printf("  failed: %s\n", error->message);
            failures++;
        }
    }
    scheduler_stop(scheduler);
    return !failures || fail(error, STATUS_DEVICE, "%d of %d devices failed", failures, devices);
}

const struct command probe_command = {
    .name = "probe",
    .summary = "Measure each device's arithmetic, memory and transfers",
    .params = PARAM_TABLES(probe_params, devices_params),
    .run = probe,
};
