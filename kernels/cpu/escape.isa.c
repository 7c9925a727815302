/* Shares a region among the pool, a batch at a time, until the time slice is over. */
#include <stdatomic.h>
#include <sys/param.h>

#include "base/clock.h"
#include "kernels/cpu/batch.h"
#include "kernels/cpu/cpu.h"

#define SMALLEST_BATCH 64  /* fills four of the widest vectors */
#define BATCHES_A_THREAD 4 /* at least, so that threads finish together */
#define CHUNK 16384        /* of blocks to judge */

struct slice {
    const struct escape_args *args;
    const struct batch_kernel *kernel;
    double deadline;
    struct region cover;
    uint64_t pixels;
    uint32_t run_pixels;    /* a batch takes this many at a time, */
    uint32_t least_samples; /* until it has this many samples */
    uint32_t batches;
    _Atomic uint64_t started; /* pixels */
    atomic_uint parked, kept, blocks_going_on;
};

/* Adds the same sample of `count` pixels of a row. Its column and row are the cover's. */
static void add_samples(const struct slice *slice, struct sample_batch *batch, uint32_t column,
                        uint32_t row, uint32_t count)
{
    const struct region region = slice->args->region, cover = slice->cover;
    const struct camera camera = slice->args->scene.camera;
    uint32_t samples = slice->args->scene.samples, first = batch->live;
    camera_locate_row(&camera, (int32_t)(cover.left * samples + column),
                      (int32_t)(cover.top * samples + row), samples, count, batch->x + first,
                      batch->y + first);

    /* element_at, in a form that becomes vector code. */
    uint32_t x = cover.left + column / samples - region.left;
    uint32_t y = cover.top + row / samples - region.top;
    uint32_t element = (uint32_t)region_element(&region, x, y);
    uint32_t step = region.by_columns ? region.height : 1;
    uint32_t width = y < region.height ? region.width : 0;
    struct sample_id *ids = batch->id + first;
    for (uint32_t i = 0; i < count; i++, ids++) {
        ids->element = x + i < width ? element + i * step : NO_ELEMENT;
        ids->mark = mark_index(cover.width * samples, column + i * samples, row);
    }
    batch->live += count;
}

/* Adds those samples of `count` pixels of a row that take part in the pass. */
static void add_pixels(const struct slice *slice, struct sample_batch *batch, uint32_t x,
                       uint32_t y, uint32_t count)
{
    const struct escape_args *args = slice->args;
    const struct marks marks = args->marks;
    uint32_t samples = args->scene.samples, columns = slice->cover.width * samples;
    for (uint32_t row = y * samples; row < (y + 1) * samples; row++) {
        for (uint32_t i = 0; marks.pass == 0 && i < samples; i++)
            add_samples(slice, batch, x * samples + i, row, count);
        for (uint32_t i = x * samples; marks.pass > 0 && i < (x + count) * samples; i++)
            if (takes_part(&marks, mark_index(columns, i, row)))
                add_samples(slice, batch, i, row, 1);
    }
    const struct sample_id *last = &batch->id[batch->live];
    for (uint32_t i = 1; marks.pass == 0 && args->scene.product == PRODUCT_LIGHT && i <= count; i++)
        if ((last - i)->element != NO_ELEMENT)
            ((uint64_t *)args->pixels)[(last - i)->element] = 0;
}

static bool refill(struct slice *slice, struct sample_batch *batch)
{
    uint32_t width = slice->cover.width;
    for (uint64_t next;
         batch->live < slice->least_samples &&
         (next = atomic_fetch_add(&slice->started, slice->run_pixels)) < slice->pixels;) {
        for (uint64_t end = MIN(next + slice->run_pixels, slice->pixels); next < end;) {
            uint32_t x = next % width, count = MIN(end - next, width - x);
            add_pixels(slice, batch, x, next / width, count);
            next += count;
        }
    }
    if (!batch->live)
        return false;
    batch->served = 0;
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
    struct variant variant = scene_variant(&args->scene);
    uint32_t per_pixel = args->scene.samples * args->scene.samples;
    uint32_t threads = thread_pool_size(pool);
    struct region cover = escape_cover(args);
    uint64_t pixels = (uint64_t)cover.width * cover.height;
    bool is_sparse = args->marks.pass > 0;
    uint64_t samples = is_sparse ? 4 * (uint64_t)args->marks.blocks_going_on : pixels * per_pixel;
    uint32_t fair_share =
        MIN(roundup(samples / threads / BATCHES_A_THREAD + 1, SMALLEST_BATCH), BATCH_SAMPLES);
    uint32_t run_pixels = (is_sparse ? SMALLEST_BATCH : fair_share) / per_pixel;
    return (struct slice){
        args,
        variant.formula == FORMULA_TYPED  ? PER_ISA(cpu_typed_kernel)()
        : variant.method == METHOD_DIRECT ? PER_ISA(cpu_direct_kernel)(variant)
                                          : PER_ISA(cpu_perturbation_kernel)(variant),
        .cover = cover,
        .pixels = pixels,
        .run_pixels = run_pixels,
        .least_samples = is_sparse ? MIN(fair_share, BATCH_SAMPLES - SMALLEST_BATCH) : 1,
        /* One that keeps samples for a higher limit cannot be refilled. */
        .batches = args->scene.iteration.horizon ? howmany(pixels, run_pixels) : threads,
    };
}

static void judge_chunk(void *context, size_t chunk)
{
    struct slice *slice = context;
    const struct marks marks = slice->args->marks;
    size_t end = MIN((chunk + 1) * CHUNK, escape_samples(slice->args) / 4);
    uint32_t going_on = 0;
    for (size_t block = chunk * CHUNK; block < end; block++)
        going_on += judge_block(&marks, block);
    slice->blocks_going_on += going_on;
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
    for (size_t i = 0; progress->finished && i < slice.batches; i++)
        batch_at(&slice, i)->served = 0; /* for a higher limit */
    if (progress->finished && args->marks.bytes)
        thread_pool_for(pool, howmany(escape_samples(args) / 4, CHUNK), judge_chunk, &slice);
    progress->blocks_going_on = slice.blocks_going_on;
    return 0;
}
