/* A thread a sample, in time slices.
 *
 * Blocks draw tickets for tiles of samples until the slice's deadline, so the next launch knows
 * where to go on. A sample still running at the deadline is parked in a list, and the next launch's
 * first blocks take those up, packed into warps. So is one that is kept for a higher limit. */
#pragma once

#include <algorithm>

#include "kernels/cuda/cuda.h"
#include "kernels/deposit.h"
#include "kernels/fractal/launch.h"

/* A warp is 8 by 4 samples: a compact patch has the most even counts. */
constexpr uint32_t TILE_WIDTH = 8, WARP = 32, WARPS = 4, BLOCK = WARPS * WARP;
constexpr uint32_t WARPS_A_MULTIPROCESSOR = 8; /* so few hardly wait for each other */
constexpr uint32_t JUDGE_BLOCK = 512;
constexpr uint32_t MOST_BLOCKS = 1 << 17; /* those that come after the deadline still cost time */

template <typename orbit_type> constexpr bool DEPOSITS_ITSELF = false;

template <typename orbit_type> struct sample {
    orbit_type orbit;
    struct sample_id id;
};

/* At the head of the scratch memory, and zeroed for each launch. Two lists of samples follow. */
struct counters {
    unsigned long long deadline_ns;
    alignas(128) uint32_t tickets; /* in another line, or reading the deadline would wait for it */
    uint32_t in_front, in_back;    /* samples parked at each end of the list */
    uint32_t kept;                 /* of those, for a higher limit */
    uint32_t blocks_going_on;      /* of 2 by 2 samples */
};

struct slice {
    struct counters *counters;
    struct region cover;
    struct marks marks;
    uint32_t resumed, resumed_in_front, resuming_blocks;
    uint32_t list_end;
    uint32_t first_tile, tiles_across, tiles;
    uint32_t resumed_lanes, fresh_lanes; /* of a warp, that have a sample */
    uint64_t nanoseconds;
};

__host__ __device__ static uint32_t tile_height(uint32_t lanes)
{
    return WARPS * lanes / TILE_WIDTH;
}

__device__ static uint64_t now_ns()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

struct ticket {
    uint64_t deadline_ns;
    uint32_t left, top; /* of the tile */
    bool is_late;
};

/* The slice begins with its first block, not with the launch, which may wait behind others. */
__device__ static ticket draw_ticket(const struct slice &slice, bool resumes)
{
    __shared__ ticket drawn;
    if (threadIdx.x == 0) {
        uint64_t now = now_ns(),
                 deadline = *(volatile unsigned long long *)&slice.counters->deadline_ns;
        if (!deadline)
            deadline = atomicCAS(&slice.counters->deadline_ns, 0, now + slice.nanoseconds);
        bool is_late = deadline && now > deadline;
        uint32_t tile = slice.first_tile;
        if (!resumes && !is_late)
            tile += atomicAdd(&slice.counters->tickets, 1);
        drawn = { deadline ? deadline : now + slice.nanoseconds,
                  tile % slice.tiles_across * TILE_WIDTH,
                  tile / slice.tiles_across * tile_height(slice.fresh_lanes), is_late };
    }
    __syncthreads();
    return drawn;
}

/* Its place in the list. Neighbours mostly stand at the same point of the reference, where a warp
 * needs one load for them all. So whole warps stay together in front, and others fill the back. */
__device__ static uint32_t park(const struct slice &slice)
{
    return __activemask() == ~0u ? atomicAdd(&slice.counters->in_front, 1)
                                 : slice.list_end - 1 - atomicAdd(&slice.counters->in_back, 1);
}

template <typename orbit_type, bool wants_derivative>
__global__ static void __launch_bounds__(BLOCK, orbit_type::RESIDENT_BLOCKS)
    escape_kernel(const __grid_constant__ struct scene scene,
                  const __grid_constant__ struct look look, const struct colour_tables *tables,
                  struct region region, void *pixels, struct slice slice,
                  const sample<orbit_type> *resumed, sample<orbit_type> *parked)
{
    bool resumes = blockIdx.x < slice.resuming_blocks;
    ticket ticket = draw_ticket(slice, resumes);
    sample<orbit_type> sample;
    struct escape escape = {};
    bool ended = false;
    uint32_t lanes = resumes ? slice.resumed_lanes : slice.fresh_lanes;
    uint32_t slot = threadIdx.x / WARP * lanes + threadIdx.x % WARP;
    if (threadIdx.x % WARP >= lanes)
        return;
    if (resumes) {
        uint32_t index = blockIdx.x * WARPS * lanes + slot;
        if (index >= slice.resumed)
            return;
        uint32_t gap = index < slice.resumed_in_front ? 0 : slice.list_end - slice.resumed;
        sample = resumed[index + gap];
    } else {
        uint32_t column = ticket.left + slot % TILE_WIDTH, row = ticket.top + slot / TILE_WIDTH;
        uint32_t samples = scene.samples, columns = slice.cover.width * samples;
        if (ticket.is_late || column >= columns || row >= slice.cover.height * samples)
            return;
        sample.id.mark = mark_index(columns, column, row);
        if (!takes_part(&slice.marks, sample.id.mark))
            return;
        double x, y;
        camera_locate(&scene.camera, slice.cover.left * samples + column,
                      slice.cover.top * samples + row, &x, &y);
        if (samples > 1) /* an easy sample would feel the divisions */
            column /= samples, row /= samples;
        sample.id.element = element_at(&region, slice.cover.left + column, slice.cover.top + row);
        ended = sample.orbit.start(scene, x, y, &escape);
    }

    while (!ended && !(ended = sample.orbit.advance(scene, &escape)))
        if (now_ns() >= ticket.deadline_ns)
            break;

    bool is_kept = escape.undecided && keeps_undecided(&scene.iteration);
    if (is_kept)
        atomicAdd(&slice.counters->kept, 1);
    if (is_kept || !ended)
        parked[park(slice)] = sample;
    if (ended && slice.marks.bytes)
        slice.marks.bytes[sample.id.mark] = mark_of(&slice.marks, scene.iteration.limit,
                                                    escape.count, awaits_decision(&scene, &escape));
    if (!ended || sample.id.element == NO_ELEMENT)
        return;

    /* Last, to have the orbit's registers. */
    if constexpr (DEPOSITS_ITSELF<orbit_type>) {
        sample.orbit.deposit(scene, region, pixels, sample.id.element);
    } else if (deposits_light(&scene)) {
        struct raw_sample raw = raw_of(&scene, &escape, wants_derivative);
        struct rgb light = sample_light(&look, tables, { &raw }, wants_derivative);
        deposit_light(scene.product, tables, pixels, sample.id.element, light_sum_of(light));
    } else {
        deposit_numbers(&scene, &region, pixels, sample.id.element, &escape, wants_derivative);
    }
}

__device__ static bool has_finished(const struct slice &slice)
{
    const struct counters &counters = *slice.counters;
    return slice.first_tile + counters.tickets == slice.tiles &&
           counters.in_front + counters.in_back == counters.kept;
}

/* It follows every slice, since asking the host whether that was the last would take longer. */
__global__ static void judge_kernel(struct slice slice, uint32_t blocks)
{
    uint32_t block = blockIdx.x * blockDim.x + threadIdx.x;
    int going_on = __syncthreads_count(block < blocks && has_finished(slice) &&
                                       judge_block(&slice.marks, block));
    if (threadIdx.x == 0 && going_on)
        atomicAdd(&slice.counters->blocks_going_on, going_on);
}

__global__ static void report_kernel(struct slice slice, uint32_t slices,
                                     struct escape_progress *progress)
{
    const struct counters &counters = *slice.counters;
    *progress = { (uint64_t)(slice.first_tile + counters.tickets) * WARPS * slice.fresh_lanes,
                  counters.in_front + counters.in_back,
                  counters.in_front,
                  slices,
                  counters.blocks_going_on,
                  has_finished(slice) };
}

static uint32_t pieces_of(uint64_t whole, uint32_t size)
{
    return (uint32_t)((whole + size - 1) / size);
}

static uint32_t resident_threads(const struct cuda_queue *queue)
{
    return queue->card->multiprocessors * queue->card->threads_per_multiprocessor;
}

/* A launch parks at most those that it resumed and those that were resident at the deadline, and
 * starts no new ones while it resumes more than can be resident. */
static size_t list_capacity(const struct cuda_queue *queue, const struct escape_args *args)
{
    return std::min(escape_samples(args), (size_t)2 * resident_threads(queue));
}

/* A warp's samples take turns wherever their paths differ. When there are too few to fill the card,
 * the slowest one is all that matters, and it is quickest with few others in its warp. */
static uint32_t lanes_for(const struct cuda_queue *queue, struct variant variant, uint64_t samples,
                          uint32_t fewest)
{
    const struct cuda_card *card = queue->card;
    uint32_t slowness = variant.number == NUMBER_F64 ? card->f64_ratio / 2 : 1;
    uint64_t warps = card->multiprocessors * WARPS_A_MULTIPROCESSOR / std::max(slowness, 1u);
    uint32_t lanes = variant.method == METHOD_DIRECT ? WARP : fewest;
    while (lanes < WARP && lanes * warps < samples)
        lanes *= 2;
    return lanes;
}

template <typename orbit_type, bool wants_derivative>
static int launch(const struct cuda_queue *queue, const struct escape_args *args)
{
    const struct region &region = args->region, cover = escape_cover(args);
    const struct escape_progress before = *args->progress;
    const struct variant variant = args->scene.iteration.variant;
    uint32_t columns = cover.width * args->scene.samples, rows = cover.height * args->scene.samples;
    uint32_t fresh_lanes = lanes_for(queue, variant, (uint64_t)columns * rows, TILE_WIDTH / WARPS);
    uint32_t tiles_across = pieces_of(columns, TILE_WIDTH);
    uint32_t tiles = tiles_across * pieces_of(rows, tile_height(fresh_lanes));
    uint32_t first_tile = (uint32_t)(before.started / (WARPS * fresh_lanes));
    uint32_t resumed_lanes =
        first_tile < tiles ? WARP : lanes_for(queue, variant, before.parked, 1);
    size_t capacity = list_capacity(queue, args);
    struct slice slice = {
        (struct counters *)args->scratch,
        cover,
        args->marks,
        before.parked,
        before.parked_in_front,
        pieces_of(before.parked, WARPS * resumed_lanes),
        (uint32_t)capacity,
        first_tile,
        tiles_across,
        tiles,
        resumed_lanes,
        fresh_lanes,
        (uint64_t)(args->seconds * 1e9),
    };
    uint32_t fresh_blocks = before.parked > resident_threads(queue)
                                ? 0
                                : std::min(tiles - slice.first_tile, MOST_BLOCKS);
    auto *lists = (sample<orbit_type> *)(slice.counters + 1);

    cudaStream_t stream = queue->stream;
    if (before.slices == 0 && args->marks.pass == 0 && args->scene.product == PRODUCT_LIGHT)
        cudaMemsetAsync(args->pixels, 0, sizeof(uint64_t) * region.width * region.height, stream);
    cudaMemsetAsync(slice.counters, 0, sizeof *slice.counters, stream);
    escape_kernel<orbit_type, wants_derivative>
        <<<slice.resuming_blocks + fresh_blocks, BLOCK, 0, stream>>>(
            args->scene, args->look ? *args->look : look{}, args->tables, region, args->pixels,
            slice, lists + before.slices % 2 * capacity,
            lists + (before.slices + 1) % 2 * capacity);
    uint32_t blocks = escape_samples(args) / 4;
    if (args->marks.bytes)
        judge_kernel<<<pieces_of(blocks, JUDGE_BLOCK), JUDGE_BLOCK, 0, stream>>>(slice, blocks);
    report_kernel<<<1, 1, 0, stream>>>(slice, before.slices + 1, args->progress);
    return cudaGetLastError();
}

struct launcher {
    int (*launch)(const struct cuda_queue *, const struct escape_args *);
    size_t sample_bytes;
};

/* In typed.cu. */
launcher typed_launcher();
