/* A device is memory, streams that run work in order, and a table of kernels. Only its own worker
 * thread calls it. Functions that return int give 0, or a code for `explain`. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "kernels/kernels.h"

#define DEVICE_MAX_STREAMS 8
#define DEVICE_PENDING (-1)

struct device_info {
    char id[32];      /* as in the `devices` setting: "cuda:0" */
    const char *kind; /* "cuda" or "cpu" */
    char name[128];
    uint64_t memory_bytes;
    int processors; /* multiprocessors, or threads */
    int f64_ratio;  /* how many times slower it is at f64 than at f32 */
};

struct device {
    const struct device_ops *ops;
    struct device_info info;
    int siblings; /* entries of this kind in the list, this one included */

    /* Set by `open`. */
    const struct kernels *kernels;
    int streams;
    double speed;     /* a guess relative to a large GPU, for the first piece of a run */
    bool host_memory; /* its kernels can read the host's memory in place */
    bool synchronous; /* work is done by the time it has been queued */
    void *context;
};

/* `speed`, for work in either type. A large GPU takes twice as long over f64. */
static inline double device_speed(const struct device *device, bool f64)
{
    return f64 && device->info.f64_ratio > 2 ? device->speed * 2 / device->info.f64_ratio
                                             : device->speed;
}

enum fault {
    FAULT_NO_MEMORY, /* the piece fails; the device carries on */
    FAULT_REQUEST,   /* likewise, and another try would not help */
    FAULT_DEVICE,    /* the device is retired */
    FAULT_PROCESS,   /* and only a restart can be trusted */
};

struct device_ops {
    const char *kind;

    /* `option` is what follows the colon in the device's id, or "". */
    bool (*open)(struct device *, const char *option, struct error *);
    void (*close)(struct device *);

    /* Device memory, and host memory that the device reads and writes at full speed. */
    void *(*allocate)(size_t bytes);
    void (*free)(void *);
    void *(*allocate_host)(size_t bytes);
    void (*free_host)(void *);

    /* The queue through which kernels and copies enter an idle stream. */
    void *(*queue)(struct device *, int stream, bool urgent);
    int (*copy)(void *queue, void *to, const void *from, size_t bytes);
    int (*poll)(void *queue); /* DEVICE_PENDING while it is working */
    int (*wait)(void *queue);

    /* Order among streams, which the host does not wait for. What enters `queue` after `follow`
     * starts once all that entered `other` before its latest `mark` has finished. */
    int (*mark)(void *queue);
    int (*follow)(void *queue, void *other);

    enum fault (*explain)(int code, const char **text);
};
