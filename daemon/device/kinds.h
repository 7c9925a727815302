/* The kinds of device, and the `devices` setting that picks among them. */
#pragma once

#include "device/device.h"

#define MAX_DEVICES 64

extern const struct device_ops cpu_device, cuda_device;

/* The most hardware queues that a card has. Shares of one card divide them. */
#define CUDA_CONNECTIONS 32

/* What follows `cuda:`, which is `0` or `0/3of8`. A whole card is share 0 of 1. */
struct cuda_place {
    int ordinal, share, shares;
};

bool cuda_place_parse(struct cuda_place *, const char *option);

/* How many GPUs are visible; if none, `error` says why. */
int cuda_device_count(struct error *);

/* Lets a program that links more kinds, as the tests do, name them in lists. */
void device_add_kind(const struct device_ops *);

struct device_list {
    int count;
    struct device devices[MAX_DEVICES]; /* not yet open */
    char fallback[256];                 /* why `auto` chose the CPU, or "" */
};

bool device_list_parse(struct device_list *, const char *setting, struct error *);

/* Checks the spelling alone, on a machine that may not have the devices. */
bool device_list_check(const char *setting, struct error *);

/* What follows the colon in its id, or "". */
const char *device_option(const struct device *);
