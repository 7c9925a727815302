/* Measures what one device can do. Every result is verified, and every timing waits for it. */
#pragma once

#include "scheduler/scheduler.h"

struct probe_rates {
    double f32_fma, f64_fma; /* per second */
    double copied_bytes;     /* per second, counting those read and those written */
};

/* Seconds for one pass of the five-step integer loop. */
struct probe_times {
    double with_allocation, with_transfer, compute;
};

/* `elements`, of four bytes each, is a multiple of 4. For the rates it is what gets copied. */
bool probe_rates(struct task *, int device, uint64_t elements, struct probe_rates *,
                 struct error *);
bool probe_five_steps(struct task *, int device, uint64_t elements, struct probe_times *,
                      struct error *);

/* Seconds per call of `launch`, over enough calls that the wait for the device hardly counts. */
double probe_time(struct piece *, void (*launch)(struct piece *, void *context), void *context);
