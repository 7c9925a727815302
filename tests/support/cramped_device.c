/* `cramped-cpu` and `cramped-cuda:N` have memory of their own, in which nothing larger than a
 * piece's part of a matrix fits. `crowded-cpu` is the same, but claims to have plenty, as a card
 * does whose memory other programs hold. */
#include "device/kinds.h"
#include "matrix/partition.h"

static struct device_ops cramped_cpu, cramped_cuda, crowded_cpu;

/* A device has a thread of its own. */
static _Thread_local const struct device_ops *real;

static bool cramped_open(struct device *device, const char *option, struct error *error)
{
    real = device->ops == &cramped_cuda ? &cuda_device : &cpu_device;
    /* Counting the GPUs starts the driver. */
    if ((real == &cuda_device && !cuda_device_count(error)) || !real->open(device, option, error))
        return false;
    device->host_memory = false;
    if (device->ops != &crowded_cpu)
        device->info.memory_bytes = 2 * PARTITION_PIECE_BYTES;
    return true;
}

static void *cramped_allocate(size_t bytes)
{
    return bytes > PARTITION_PIECE_BYTES ? NULL : real->allocate(bytes);
}

static void add_kind(struct device_ops *kind, const char *name, const struct device_ops *model)
{
    *kind = *model;
    kind->kind = name;
    kind->open = cramped_open;
    kind->allocate = cramped_allocate;
    device_add_kind(kind);
}

__attribute__((constructor)) static void add_kinds(void)
{
    add_kind(&cramped_cpu, "cramped-cpu", &cpu_device);
    add_kind(&crowded_cpu, "crowded-cpu", &cpu_device);
    add_kind(&cramped_cuda, "cramped-cuda", &cuda_device);
}
