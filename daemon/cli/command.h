/* `mandeld NAME ...`, other than the operations. */
#pragma once

#include "ops/limits.h"
#include "params/param.h"
#include "scheduler/scheduler.h"

struct command {
    const char *name;
    const char *summary;
    const struct param *const *params; /* names are checked before `run` */
    bool (*run)(const struct args *, struct error *);
};

extern const struct limits command_limits; /* for every command but `serve` */

/* The row for `devices`, as a table whose struct is one const char *. */
extern const struct param devices_params[];

/* Starts the devices that the args name, for a command that runs with no server. */
struct scheduler *command_start_devices(const struct args *, struct error *);

extern const struct command devices_command, probe_command;
