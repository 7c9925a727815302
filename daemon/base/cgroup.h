/* The limits that a container, a systemd unit or a Slurm job sets on this process. */
#pragma once

#include <stdint.h>

/* The lowest memory limit of its cgroup and those above, or UINT64_MAX. */
uint64_t cgroup_memory_limit(void);
