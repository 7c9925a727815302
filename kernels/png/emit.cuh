/* The last stage: a block for each segment assembles its bits in shared memory, then adds them,
 * and their share of the chunk's CRC, to the zeroed output at their final place. */
#pragma once

#include <cub/block/block_reduce.cuh>

#include "kernels/png/crc.cuh"
#include "kernels/png/fit.cuh"

/* A run's code is shorter than those of its bytes can be. The ending takes up to 57 bits. */
constexpr uint32_t SEGMENT_WORDS = 1 + HEADER_WORDS + SEGMENT_BYTES * MAX_CODE_BITS / 32 + 3;
constexpr uint32_t IDAT = 'I' | 'D' << 8 | 'A' << 16 | 'T' << 24;
static_assert(CHUNK_SEGMENTS * (STORED_HEADER_BITS + 8 * SEGMENT_BYTES) + 64 < CRC_MAX_BITS,
              "a chunk is never larger than when stored");

/* Where a segment's bits go. Its words line up with the output's, so the first may be partial. */
struct destination {
    uint64_t data_start; /* the chunk's, in bits from the start of the output */
    uint64_t first_word;
    uint32_t start, data_end; /* the segment's and the chunk's, in bits from first_word */
    bool is_first, is_last;   /* in the chunk */
};

static __device__ uint32_t big_endian(uint32_t value)
{
    return __byte_perm(value, 0, 0x0123);
}

static __device__ uint64_t bytes_of_chunks(const strip &strip, uint32_t count)
{
    uint64_t bytes = 0;
    for (uint32_t i = threadIdx.x; i < count; i += THREADS)
        if (uint32_t data_bytes = strip.chunks[i].data_bytes)
            bytes += data_bytes + CHUNK_FRAME_BYTES;

    using reduce = cub::BlockReduce<uint64_t, THREADS>;
    __shared__ reduce::TempStorage storage;
    __shared__ uint64_t total;
    bytes = reduce(storage).Sum(bytes);
    if (threadIdx.x == 0)
        total = bytes;
    __syncthreads();
    return total;
}

static __device__ destination place(const strip &strip, const chunk_notes &chunk)
{
    uint32_t segment = blockIdx.x % CHUNK_SEGMENTS;
    uint32_t offset =
        chunk.segment_starts[segment] + (segment && !chunk.is_stored ? chunk.header_bits : 0);
    uint64_t data_start = 8 * (bytes_of_chunks(strip, &chunk - strip.chunks) + CHUNK_HEAD_BYTES);
    uint32_t start = (data_start + offset) % 32;
    return { data_start,
             (data_start + offset) / 32,
             start,
             start + 8 * chunk.data_bytes - offset,
             segment == 0,
             segment == CHUNK_SEGMENTS - 1 || !strip.bytes_in(blockIdx.y, blockIdx.x + 1, 1) };
}

/* Fills `words` with the segment's tokens and what stands before and after them in the chunk's
 * data. Returns how many it used. */
static __device__ uint32_t assemble(uint32_t *words, const chunk_notes &chunk,
                                    const destination &at, uint32_t size, const cell &cell,
                                    cell_tokens tokens, const bits *codes)
{
    uint32_t self = threadIdx.x, cell_bits = 0;
    cell.for_each_token(tokens, [&](uint32_t token) { cell_bits += codes[token].count; });
    running_sum cells = sum_over_block(cell_bits);

    bool has_header = at.is_first && !chunk.is_stored, has_ending = at.is_last && !chunk.is_stored;
    uint32_t tokens_start = at.start + (chunk.is_stored ? STORED_HEADER_BITS
                                        : has_header    ? chunk.header_bits
                                                        : 0);
    uint32_t tokens_end = tokens_start + cells.total;
    uint32_t count = ((at.is_last ? at.data_end : tokens_end) + 31) / 32;
    for (uint32_t i = self; i < count; i += THREADS)
        words[i] = 0;
    __syncthreads();

    if (chunk.is_stored && self == 0)
        put_bits(words, at.start + 8, size | ~size << 16);
    if (has_header && self < HEADER_WORDS)
        put_bits(words, at.start + 32 * self, chunk.header[self]);
    bit_writer writer(words, tokens_start + cells.before);
    cell.for_each_token(tokens, [&](uint32_t token) { writer.put(codes[token]); });
    writer.flush();
    if (has_ending && self == 0) {
        put_bits(words, tokens_end, chunk.end_of_block.value);
        put_bits(words, at.data_end - 16, 0xffff); /* the rest of the empty block is zeros */
    }
    __syncthreads();
    return count;
}

/* Returns this thread's share of the CRC. */
static __device__ uint32_t copy_out(uint32_t *output, const uint32_t *words, uint32_t count,
                                    const destination &at)
{
    if (threadIdx.x >= count)
        return 0;
    uint32_t i = threadIdx.x, crc = 0;
    for (;; i += THREADS) {
        atomicXor(&output[at.first_word + i], words[i]);
        crc ^= words[i];
        if (i + THREADS >= count)
            return crc_multiply(crc, crc_power(at.data_end - 32 * i));
        static_assert(32 * THREADS % CRC_TABLE_SIZE == 0, "the stride is in the table");
        crc = crc_multiply(crc, CRC_POWERS.high[32 * THREADS / CRC_TABLE_SIZE]);
    }
}

/* Returns its share of the CRC, which starts from all ones and ends inverted. */
static __device__ uint32_t write_chunk_head(uint32_t *output, const destination &at, uint32_t size)
{
    put_bits(output, at.data_start - 64, big_endian(size));
    put_bits(output, at.data_start - 32, IDAT);
    return ~crc_multiply(~IDAT, crc_power(32 + 8 * size));
}

static __device__ uint32_t finish_adler(const strip &strip)
{
    uint64_t size = strip.row_bytes * strip.rows;
    return (size + strip.adler->weighted) % ADLER_MODULUS << 16 |
           (1 + strip.adler->plain) % ADLER_MODULUS;
}

static __global__ void __launch_bounds__(THREADS)
    emit_segments(strip strip, uint32_t *output, png_summary *summary)
{
    __shared__ uint32_t words[SEGMENT_WORDS];
    __shared__ bits codes[TOKENS];
    uint32_t band = blockIdx.y, size = strip.bytes_in(band, blockIdx.x, 1);
    if (!size)
        return;
    const chunk_notes &chunk = strip.chunks[band * strip.band_chunks + blockIdx.x / CHUNK_SEGMENTS];
    const segment_notes &notes = strip.segments[band * strip.band_segments + blockIdx.x];
    cell cell(strip, size);
    cell_tokens tokens = cell.size && !chunk.is_stored ? notes.cells[threadIdx.x]
                                                       : cell_tokens{ cell.mask(), cell.size };
    codes[threadIdx.x] = chunk.codes[threadIdx.x];

    destination at = place(strip, chunk);
    uint32_t count = assemble(words, chunk, at, size, cell, tokens, codes);
    uint32_t crc = copy_out(output, words, count, at);
    bool is_spare = threadIdx.x == THREADS - 1; /* the least likely to have had a word */
    if (is_spare && at.is_first)
        crc ^= write_chunk_head(output, at, chunk.data_bytes);

    uint64_t data_end = at.data_start + 8 * chunk.data_bytes;
    for (int distance = 16; distance; distance /= 2)
        crc ^= __shfl_xor_sync(WHOLE_WARP, crc, distance);
    if (threadIdx.x % 32 == 0)
        put_bits(output, data_end, big_endian(crc));

    if (is_spare && band == strip.bands - 1 && !strip.bytes_in(band, blockIdx.x + 1, 1))
        *summary = { data_end / 8 + sizeof crc, finish_adler(strip) };
}
