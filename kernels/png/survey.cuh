/* The second stage: a block for each segment finds its runs, counts its tokens and adds its bytes
 * to the checksum. */
#pragma once

#include <cub/block/block_reduce.cuh>

#include "kernels/png/strip.cuh"

/* Deflate allows 3, but the bytes of so short a run are mostly zeros, which cost less alone. */
constexpr int MIN_RUN = 12;

/* A bit for each byte that differs from the one before, or that is past the segment's end. */
static __device__ uint32_t find_changes(const cell &cell)
{
    bool starts_chunk = blockIdx.x % CHUNK_SEGMENTS == 0 && threadIdx.x == 0;
    uint32_t previous = cell.size && !starts_chunk ? (uint32_t)cell.source[-1] << 24 : 0;
    uint32_t changes = ~cell.mask() | starts_chunk;
#pragma unroll
    for (int i = 0; i < CELL_BYTES / 4; i++) {
        uint32_t differs = __vsetne4(cell.words[i], __funnelshift_l(previous, cell.words[i], 8));
        changes |= differs * 0x10204080 >> 28 << 4 * i; /* gathers a bit from each byte */
        previous = cell.words[i];
    }
    return changes;
}

/* Where the repeats that touch a cell's ends begin and end, counting from its first byte. */
struct surroundings {
    int begin, end;
};

static __device__ surroundings look_around(uint32_t changes)
{
    __shared__ uint32_t all_changes[THREADS], changing_cells[THREADS / 32];
    int self = threadIdx.x;
    all_changes[self] = changes;
    vote_into(changing_cells, changes);
    __syncthreads();
    if (self >= CELLS)
        return {};

    int before = member_before(changing_cells, self), after = member_after(changing_cells, self);
    return { CELL_BYTES * (before + 1 - self) - (before < 0 ? 0 : __clz(all_changes[before])),
             CELL_BYTES * (after - self) + __ffs(all_changes[after]) - 1 };
}

/* A bit for each of a cell's bytes that is before this position. */
static __device__ uint32_t bytes_before(int position)
{
    return __funnelshift_lc(~0u, 0, max(position, 0));
}

/* Repeats are cut into runs of MAX_RUN from their beginning, so at most two runs of one stretch
 * meet in a cell. Every byte that is in no run is a token itself. */
static __device__ cell_tokens find_tokens(const cell &cell)
{
    uint32_t changes = find_changes(cell);
    surroundings around = look_around(changes);
    cell_tokens tokens = { cell.mask(), cell.size };
    for (uint32_t repeats = ~changes; repeats;) {
        int first = __ffs(repeats) - 1;
        uint32_t later_changes = changes & ~0u << first;
        int begin = changes & bytes_before(first) ? 32 - __clz(changes & bytes_before(first))
                                                  : around.begin;
        int end = later_changes ? __ffs(later_changes) - 1 : around.end;

        begin = first - (uint32_t)(first - begin) % MAX_RUN;
        end = min(end, begin + MAX_RUN);
        if (end - begin >= MIN_RUN) {
            tokens.starts &= bytes_before(begin + 1) | ~bytes_before(end);
            tokens.reach = max((int)tokens.reach, end);
        }
        repeats &= ~bytes_before(end);
    }
    return tokens;
}

/* Each byte counts once in the plain sum, and in the other once for each byte from it on. */
static __device__ void add_to_adler(const strip &strip, const cell &cell)
{
    uint32_t plain = 0, weighted = 0;
#pragma unroll
    for (uint32_t i = 0; i < CELL_BYTES / 4; i++) {
        plain = __dp4a(cell.words[i], 0x01010101u, plain);
        weighted = __dp4a(cell.words[i], 0x1d1e1f20u - i * 0x04040404u, weighted);
    }
    /* Both sums travel in one word: as if the segment filled every thread, they fit 36 and 22. */
    uint64_t to_block_end = weighted + plain * (THREADS - 1 - threadIdx.x) * CELL_BYTES;
    using reduce = cub::BlockReduce<uint64_t, THREADS>;
    __shared__ reduce::TempStorage storage;
    uint64_t sums = reduce(storage).Sum(to_block_end << 24 | plain);
    if (threadIdx.x > 0)
        return;

    uint64_t from_segment =
        strip.row_bytes * (strip.rows - blockIdx.y * strip.band_rows) - blockIdx.x * SEGMENT_BYTES;
    uint64_t from_block_end = from_segment % ADLER_MODULUS + ADLER_MODULUS - THREADS * CELL_BYTES;
    atomicAdd(&strip.adler->plain, sums & 0xffffff);
    atomicAdd(&strip.adler->weighted, (sums >> 24) + (sums & 0xffffff) * from_block_end);
}

/* The last stage needs zeros to write into. Here that costs no launch, and hides behind the work.
 */
static __device__ void clear_output(const strip &strip, uint8_t *output)
{
    uint4 *band = (uint4 *)(output + blockIdx.y * strip.band_bound);
    uint32_t count = strip.band_bound / sizeof *band;
    for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        band[i] = {};
}

static __global__ void __launch_bounds__(THREADS) survey_segments(strip strip, uint8_t *output)
{
    __shared__ uint32_t histogram[TOKENS];
    clear_output(strip, output);
    uint32_t size = strip.bytes_in(blockIdx.y, blockIdx.x, 1);
    if (!size)
        return;

    histogram[threadIdx.x] = 0;
    cell cell(strip, size);
    add_to_adler(strip, cell);
    cell_tokens tokens = find_tokens(cell);
    cell.for_each_token(tokens, [](uint32_t token) { atomicAdd(&histogram[token], 1); });
    __syncthreads();

    segment_notes &notes = strip.segments[blockIdx.y * strip.band_segments + blockIdx.x];
    notes.histogram[threadIdx.x] = histogram[threadIdx.x];
    if (cell.size)
        notes.cells[threadIdx.x] = tokens;
}
