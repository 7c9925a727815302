/* Shares a region among the pool, a batch at a time, until the time slice is over. */
#include <stdatomic.h>
#include <sys/param.h>

#include "base/clock.h"
#include "kernels/colour/deposit.h"
#include "kernels/cpu/batch.h"
#include "kernels/cpu/cpu.h"

#define SMALLEST_BATCH 64  /* fills four of the widest vectors */
#define BATCHES_A_THREAD 4 /* at least, so that threads finish together */
#define RESOLVE_CHUNK 16384

struct slice {
    const struct escape_args *args;
    const struct batch_kernel *kernel;
    double deadline;
    uint64_t pixels;
    uint32_t batch_pixels, batches;
    _Atomic uint64_t started; /* pixels */
    atomic_uint parked, kept;
};

/* Adds the samples of `count` pixels of one row. */
static void add_samples(const struct escape_args *args, struct sample_batch *batch, uint32_t x,
                        uint32_t y, uint32_t count)
{
    const struct region region = args->region;
    const struct camera camera = args->scene.camera;
    uint32_t samples = args->scene.samples;
    uint32_t element = region_element(&region, x, y);
    uint32_t stride = region_element(&region, x + 1, y) - element;
    for (uint32_t sample = 0; sample < samples * samples; sample++) {
        int32_t column = (int32_t)((region.left + x) * samples + sample % samples);
        int32_t row = (int32_t)((region.top + y) * samples + sample / samples);
        size_t first = batch->live;
        camera_locate_row(&camera, column, row, samples, count, batch->x + first, batch->y + first);
        for (uint32_t i = 0; i < count; i++)
            batch->element[first + i] = element + i * stride;
        batch->live += count;
    }
    for (uint32_t i = 0; args->scene.product == PRODUCT_LIGHT && i < count; i++)
        ((uint64_t *)args->pixels)[element + i * stride] = 0;
}

static bool refill(struct slice *slice, struct sample_batch *batch)
{
    uint64_t next = atomic_fetch_add(&slice->started, slice->batch_pixels);
    if (next >= slice->pixels)
        return false;
    uint32_t width = slice->args->region.width;
    for (uint64_t end = MIN(next + slice->batch_pixels, slice->pixels); next < end;) {
        uint32_t x = next % width, count = MIN(end - next, width - x);
        add_samples(slice->args, batch, x, next / width, count);
        next += count;
    }
    slice->kernel->start(slice->args, batch);
    return true;
}

static struct sample_batch *batch_at(const struct slice *slice, size_t index)
{
    return (struct sample_batch *)((char *)slice->args->scratch + index * slice->kernel->bytes);
}

static void work_on_batch(void *context, size_t index)
{
    struct slice *slice = context;
    struct sample_batch *batch = batch_at(slice, index);
    if (slice->args->progress->slices == 0)
        batch->live = 0;
    bool is_busy = true;
    while (is_busy && (batch->live || refill(slice, batch))) {
        is_busy = slice->kernel->advance(slice->args, batch) || !batch->live;
        if (clock_now() > slice->deadline)
            break;
    }
    slice->parked += batch->live;
    slice->kept += is_busy ? 0 : batch->live;
}

static struct slice slice_of(struct thread_pool *pool, const struct escape_args *args)
{
    struct variant variant = args->scene.iteration.variant;
    uint32_t per_pixel = args->scene.samples * args->scene.samples;
    uint32_t threads = thread_pool_size(pool);
    uint64_t pixels = (uint64_t)args->region.width * args->region.height;
    uint64_t fair_share =
        roundup(pixels * per_pixel / threads / BATCHES_A_THREAD + 1, SMALLEST_BATCH);
    uint32_t batch_pixels = MIN(fair_share, BATCH_SAMPLES) / per_pixel;
    return (struct slice){
        args,
        variant.method == METHOD_DIRECT ? PER_ISA(cpu_direct_kernel)(variant)
                                        : PER_ISA(cpu_perturbation_kernel)(variant),
        .pixels = pixels,
        .batch_pixels = batch_pixels,
        /* One that keeps samples for a higher limit cannot be refilled. */
        .batches = args->scene.iteration.horizon ? howmany(pixels, batch_pixels) : threads,
    };
}

size_t PER_ISA(cpu_escape_scratch_bytes)(void *pool, const struct escape_args *args)
{
    struct slice slice = slice_of(pool, args);
    return slice.batches * slice.kernel->bytes;
}

int PER_ISA(cpu_escape)(void *pool, const struct escape_args *args)
{
    struct escape_progress *progress = args->progress;
    uint32_t per_pixel = args->scene.samples * args->scene.samples;
    struct slice slice = slice_of(pool, args);
    slice.deadline = clock_now() + args->seconds;
    slice.started = progress->started / per_pixel;
    thread_pool_for(pool, slice.batches, work_on_batch, &slice);
    progress->started = MIN(slice.started, slice.pixels) * per_pixel;
    progress->parked = slice.parked;
    progress->slices++;
    progress->finished = slice.started >= slice.pixels && slice.parked == slice.kept;
    return 0;
}

static void resolve_chunk(void *context, size_t chunk)
{
    const struct resolve_args args = *(const struct resolve_args *)context;
    for (size_t i = chunk * RESOLVE_CHUNK; i < MIN((chunk + 1) * RESOLVE_CHUNK, args.count); i++)
        args.pixels[i] = pixel_of(args.tables, args.light[i], args.samples * args.samples);
}

int PER_ISA(cpu_resolve)(void *pool, const struct resolve_args *args)
{
    thread_pool_for(pool, howmany(args->count, RESOLVE_CHUNK), resolve_chunk, (void *)args);
    return 0;
}
