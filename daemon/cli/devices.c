#include <stdlib.h>

#include "catalog/catalog.h"
#include "cli/command.h"

const struct param devices_params[] = {
    { "devices", PARAM_TEXT, .fallback = "auto",
      .help = "auto, cuda for every GPU, or a list such as cuda:0,cuda:2,cpu; cuda:0/1of2 is "
              "half a card" },
    { 0 },
};

struct scheduler *command_start_devices(const struct args *args, struct error *error)
{
    struct scheduler_options options = { .self_test = catalog_self_test };
    if (!params_parse(devices_params, args, &options.devices, error))
        return NULL;
    /* One task needs few hardware queues, and making the usual eight takes a fifth of a second. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false);
    return scheduler_start(&options, error);
}

static bool list_devices(const struct args *args, struct error *error)
{
    struct scheduler *scheduler = command_start_devices(args, error);
    if (!scheduler)
        return false;
    for (int i = 0; i < scheduler_report(scheduler).devices; i++) {
        struct device_report device = scheduler_device_report(scheduler, i);
        printf("%-8s %-7s %6.1f GiB  %s%s%s\n", device.info.id, device_state_name(device.state),
               (double)device.info.memory_bytes / GIB, device.info.name,
               *device.problem ? ": " : "", device.problem);
    }
    scheduler_stop(scheduler);
    return true;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "List the devices and test each",
    .params = PARAM_TABLES(devices_params),
    .run = list_devices,
};
