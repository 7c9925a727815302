/* Shares a region among the pool, a flock at a time, until the time slice is over. */
#include <stdatomic.h>
#include <sys/param.h>
#include <time.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/flock.h"

#define SMALLEST_FLOCK 64 /* fills four of the widest vectors */
#define FLOCKS_A_THREAD 4 /* at least, so that threads finish together */
#define RESOLVE_CHUNK 16384

struct slice {
    const struct escape_args *args;
    const struct method *method;
    double deadline;
    uint64_t pixels;
    uint32_t flock_pixels;
    _Atomic uint64_t started; /* pixels */
    atomic_uint parked;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Adds the samples of `count` pixels of one row. */
static void enlist(const struct escape_args *args, struct flock *flock, uint32_t x, uint32_t y,
                   uint32_t count)
{
    const struct region region = args->region;
    const struct camera camera = args->scene.camera;
    uint32_t samples = args->scene.samples;
    uint32_t element = region_element(&region, x, y);
    uint32_t stride = region_element(&region, x + 1, y) - element;
    for (uint32_t sample = 0; sample < samples * samples; sample++) {
        int32_t column = (int32_t)((region.left + x) * samples + sample % samples);
        int32_t row = (int32_t)((region.top + y) * samples + sample / samples);
        size_t first = flock->live;
        for (int32_t i = 0; i < (int32_t)count; i++) {
            camera_locate(&camera, column + i * (int32_t)samples, row, &flock->x[first + i],
                          &flock->y[first + i]);
            flock->element[first + i] = element + i * stride;
        }
        flock->live += count;
    }
    for (uint32_t i = 0; args->scene.product == PRODUCT_LIGHT && i < count; i++)
        ((uint64_t *)args->pixels)[element + i * stride] = 0;
}

static bool gather(struct slice *slice, struct flock *flock)
{
    uint64_t next = atomic_fetch_add(&slice->started, slice->flock_pixels);
    if (next >= slice->pixels)
        return false;
    uint32_t width = slice->args->region.width;
    for (uint64_t end = MIN(next + slice->flock_pixels, slice->pixels); next < end;) {
        uint32_t x = next % width, count = MIN(end - next, width - x);
        enlist(slice->args, flock, x, next / width, count);
        next += count;
    }
    slice->method->start(slice->args, flock);
    return true;
}

static void tend_flock(void *context, size_t index)
{
    struct slice *slice = context;
    struct flock *flock = (struct flock *)slice->args->scratch + index;
    if (slice->args->progress->slices == 0)
        flock->live = 0;
    while (flock->live || gather(slice, flock)) {
        slice->method->advance(slice->args, flock);
        if (now() > slice->deadline)
            break;
    }
    slice->parked += flock->live;
}

size_t PER_ISA(cpu_escape_scratch_bytes)(void *pool, const struct escape_args *args)
{
    (void)args;
    return thread_pool_size(pool) * sizeof(struct flock);
}

int PER_ISA(cpu_escape)(void *pool, const struct escape_args *args)
{
    static const struct method *const methods[] = {
        [PRECISION_F32] = &PER_ISA(cpu_direct_f32),
        [PRECISION_F64] = &PER_ISA(cpu_direct_f64),
        [PRECISION_PERTURB] = &PER_ISA(cpu_perturb),
    };
    struct escape_progress *progress = args->progress;
    uint32_t per_pixel = args->scene.samples * args->scene.samples,
             threads = thread_pool_size(pool);
    uint64_t pixels = (uint64_t)args->region.width * args->region.height;
    uint64_t fair_share =
        roundup(pixels * per_pixel / threads / FLOCKS_A_THREAD + 1, SMALLEST_FLOCK);
    struct slice slice = {
        args,
        methods[args->scene.iteration.precision],
        now() + args->seconds,
        pixels,
        .flock_pixels = MIN(fair_share, FLOCK_SIZE) / per_pixel,
        .started = progress->started / per_pixel,
    };
    thread_pool_for(pool, threads, tend_flock, &slice);
    progress->started = MIN(slice.started, pixels) * per_pixel;
    progress->parked = slice.parked;
    progress->slices++;
    progress->finished = slice.started >= pixels && slice.parked == 0;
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
