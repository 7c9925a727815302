/* Runs a test on each instruction set of the CPU, and on a GPU. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "device/kinds.h"
#include "scheduler/scheduler.h"
#include "unit.h"

#define ON_DEVICE(test, device)                            \
    {                                                      \
#test " on " device, test, .initial_state = device \
    }
#define ON_EACH_DEVICE(test)                                                                     \
    ON_DEVICE(test, "cpu:avx512"), ON_DEVICE(test, "cpu:avx2"), ON_DEVICE(test, "cpu:portable"), \
        ON_DEVICE(test, "cuda:0")

/* Asked of the machine, not of the program, whose failure to start a device must not be a skip. */
static inline bool is_present(const char *device)
{
    const char *named = getenv("TEST_DEVICES");
    if (strncmp(device, "cuda", 4) == 0)
        return named && strstr(named, "cuda");
#ifdef WITH_AVX512
    if (strcmp(device, "cpu:avx512") == 0)
        return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw");
#endif
#ifdef WITH_AVX2
    if (strcmp(device, "cpu:avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return strcmp(device, "cpu:portable") == 0;
}

static inline struct scheduler *start_or_skip(const char *device)
{
    if (!is_present(device))
        skip();
    struct error error;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ device }, &error);
    if (!scheduler)
        fail_msg("%s", error.message);
    return scheduler;
}
