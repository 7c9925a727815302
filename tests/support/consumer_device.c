/* `consumer-cpu` stands in for a card with 6 GB of memory that is 64 times slower at f64 than at
 * f32. Its matrix kernels take as long as they would there, and when it closes it prints the
 * longest, and how many bytes it has been sent. */
#include <assert.h>
#include <malloc.h>
#include <stdio.h>

#include "base/clock.h"
#include "device/kinds.h"
#include "kernels/matrix/distance.h"
#include "kernels/matrix/linear.h"

#define MEMORY_BYTES 6000000000
#define MOST_BLOCKS 1024
#define F64_RATIO 64
#define SPEED (1.0 / 128)             /* so that little work takes long */
#define LARGE_GPU_F32_PER_SECOND 3e13 /* operations */

static struct device_ops consumer;

/* A device has a thread of its own. */
static _Thread_local const struct kernels *real;
static _Thread_local struct kernels slowed;
static _Thread_local double longest_seconds;
static _Thread_local size_t allocated, received;
static _Thread_local char *blocks[MOST_BLOCKS];

static void take_time(double operations, bool f64)
{
    double seconds = operations * (f64 ? F64_RATIO : 1) / (LARGE_GPU_F32_PER_SECOND * SPEED);
    longest_seconds = MAX(longest_seconds, seconds);
    clock_sleep(seconds);
}

static int slow_distance(void *queue, const struct distance_args *args)
{
    take_time(2.0 * args->rows * args->columns * args->features, args->formula.f64);
    return real->distance(queue, args);
}

static int slow_matmul(void *queue, const struct matmul_args *args)
{
    take_time((double)args->rows * args->columns * args->depth, args->f64);
    return real->matmul(queue, args);
}

static bool consumer_open(struct device *device, const char *option, struct error *error)
{
    if (!cpu_device.open(device, option, error))
        return false;
    real = device->kernels;
    slowed = *real;
    slowed.distance = slow_distance;
    slowed.matmul = slow_matmul;
    device->kernels = &slowed;
    device->host_memory = false;
    device->speed = SPEED;
    device->info.memory_bytes = MEMORY_BYTES;
    device->info.f64_ratio = F64_RATIO;
    return true;
}

static void consumer_close(struct device *device)
{
    fprintf(stderr, "longest launch: %.4f s; received: %zu\n", longest_seconds, received);
    cpu_device.close(device);
}

static bool is_on_device(const void *address)
{
    for (int i = 0; i < MOST_BLOCKS; i++)
        if ((uintptr_t)address - (uintptr_t)blocks[i] < malloc_usable_size(blocks[i]))
            return true;
    return false;
}

static void replace_block(const char *old, char *new)
{
    int i = 0;
    while (i < MOST_BLOCKS && blocks[i] != old)
        i++;
    assert(i < MOST_BLOCKS);
    blocks[i] = new;
}

static int consumer_copy(void *queue, void *to, const void *from, size_t bytes)
{
    received += is_on_device(from) ? 0 : bytes;
    return cpu_device.copy(queue, to, from, bytes);
}

static void *consumer_allocate(size_t bytes)
{
    void *memory = allocated + bytes <= MEMORY_BYTES ? cpu_device.allocate(bytes) : NULL;
    allocated += malloc_usable_size(memory);
    replace_block(NULL, memory);
    return memory;
}

static void consumer_free(void *memory)
{
    allocated -= malloc_usable_size(memory);
    replace_block(memory, NULL);
    cpu_device.free(memory);
}

__attribute__((constructor)) static void add_kind(void)
{
    consumer = cpu_device;
    consumer.kind = "consumer-cpu";
    consumer.open = consumer_open;
    consumer.close = consumer_close;
    consumer.allocate = consumer_allocate;
    consumer.copy = consumer_copy;
    consumer.free = consumer_free;
    device_add_kind(&consumer);
}
