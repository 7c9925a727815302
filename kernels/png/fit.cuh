/* The third stage: a block for each chunk fits a code to its tokens, writes the header of its
 * deflate block (RFC 1951, 3.2.7), and works out where each of its segments will start. */
#pragma once

#include <cub/block/block_scan.cuh>

#include "kernels/png/huffman.cuh"
#include "kernels/png/strip.cuh"

constexpr int END_OF_BLOCK = 256;
constexpr int LITERAL_SYMBOLS = 286; /* bytes, the end, and lengths of runs */
constexpr int LENGTH_SYMBOLS = 19;   /* which spell the code lengths of those */
constexpr int MAX_LENGTH_CODE_BITS = 7;

/* What a symbol's code leaves open follows it as extra bits. */
struct spelling {
    int symbol; /* -1 for nothing at all */
    bits extra;
};

struct running_sum {
    uint32_t before, total;
};

static __device__ running_sum sum_over_block(uint32_t value)
{
    using scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ scan::TempStorage storage;
    running_sum sum;
    scan(storage).ExclusiveSum(value, sum.before, sum.total);
    __syncthreads();
    return sum;
}

/* A run's extra bits end with its distance, which is always 1 and has the code 0. */
static __device__ spelling spell_token(int token)
{
    if (token < 256)
        return { token, {} };
    bits distance = make_bits(0, 1);
    if (token == MAX_RUN + RUN_TO_TOKEN)
        return { LITERAL_SYMBOLS - 1, distance };
    int beyond_shortest = token - 256, count = max(29 - __clz(beyond_shortest), 0);
    return { END_OF_BLOCK + 1 + 4 * count + (beyond_shortest >> count),
             make_bits(beyond_shortest & ((1 << count) - 1), count) + distance };
}

/* Thread i spells the i-th of `count` code lengths, the last of which is not 0. A stretch of zeros
 * is spelled by its first thread. Other repeats are too rare to pay for looking. */
static __device__ spelling spell_length(int length, int count)
{
    constexpr int SHORT_ZEROS = 17, SHORT_LEAST = 3, LONG_ZEROS = 18, LONG_LEAST = 11, MOST = 138;
    __shared__ uint32_t used[THREADS / 32];
    vote_into(used, length);
    __syncthreads();
    int self = threadIdx.x;
    if (self >= count || length)
        return { self < count ? length : -1, {} };

    int begin = self - (self - member_before(used, self) - 1) % MOST;
    int zeros = min(member_after(used, self) - begin, MOST);
    if (zeros < SHORT_LEAST || self > begin)
        return { zeros < SHORT_LEAST ? 0 : -1, {} };
    return zeros < LONG_LEAST ? spelling{ SHORT_ZEROS, make_bits(zeros - SHORT_LEAST, 3) }
                              : spelling{ LONG_ZEROS, make_bits(zeros - LONG_LEAST, 7) };
}

/* Fits a code to what all threads spell, each `times` over, and gives this one's bits. Thread i
 * adds `own_weight` to symbol i. The codes of all symbols are left in `codes`. */
template <int SYMBOLS, int MAX_LENGTH>
static __device__ bits fit_code(spelling spelled, uint32_t times, uint32_t own_weight, bits *codes)
{
    __shared__ uint32_t weights[SYMBOLS];
    bool is_symbol = threadIdx.x < SYMBOLS;
    if (is_symbol)
        weights[threadIdx.x] = own_weight;
    __syncthreads();
    if (spelled.symbol >= 0)
        atomicAdd(&weights[spelled.symbol], times);
    __syncthreads();
    bits code = huffman_code<SYMBOLS, MAX_LENGTH>(is_symbol ? weights[threadIdx.x] : 0);
    if (is_symbol)
        codes[threadIdx.x] = code;
    __syncthreads();
    return spelled.symbol >= 0 ? codes[spelled.symbol] + spelled.extra : bits{};
}

/* Returns its size in bits. */
static __device__ uint32_t write_header(chunk_notes &chunk, const bits *literal_codes)
{
    static constexpr uint8_t ORDER[LENGTH_SYMBOLS] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                       11, 4,  12, 3, 13, 2, 14, 1, 15 };
    __shared__ uint32_t header[HEADER_WORDS];
    __shared__ bits codes[LENGTH_SYMBOLS];
    int self = threadIdx.x;
    if (self < HEADER_WORDS)
        header[self] = 0;

    /* The one distance code, of length 1, comes after the literals. */
    int length = self < LITERAL_SYMBOLS ? literal_codes[self].count : self == LITERAL_SYMBOLS;
    bits spelled = fit_code<LENGTH_SYMBOLS, MAX_LENGTH_CODE_BITS>(
        spell_length(length, LITERAL_SYMBOLS + 1), 1, 0, codes);
    running_sum place = sum_over_block(spelled.count);

    bits opening = make_bits(0, 1) + make_bits(2, 2) + /* not final; dynamic */
                   make_bits(LITERAL_SYMBOLS - 257, 5) + make_bits(0, 5) +
                   make_bits(LENGTH_SYMBOLS - 4, 4);
    uint32_t lengths_start = opening.count + 3 * LENGTH_SYMBOLS;
    if (self == 0)
        put_bits(header, 0, opening.value);
    if (self < LENGTH_SYMBOLS)
        put_bits(header, opening.count + 3 * self, codes[ORDER[self]].count);
    put_bits(header, lengths_start + place.before, spelled.value);
    __syncthreads();
    if (self < HEADER_WORDS)
        chunk.header[self] = header[self];
    return lengths_start + place.total;
}

/* Several threads share each segment's histogram. Returns the bits of all tokens. */
static __device__ uint32_t place_segments(chunk_notes &chunk, const segment_notes *segments,
                                          uint32_t count, bits token_code)
{
    constexpr int SHARERS = THREADS / CHUNK_SEGMENTS, SHARE = TOKENS / SHARERS;
    __shared__ uint8_t costs[TOKENS];
    costs[threadIdx.x] = token_code.count;
    __syncthreads();

    uint32_t segment = threadIdx.x / SHARERS, sharer = threadIdx.x % SHARERS, sum = 0;
    if (segment < count)
#pragma unroll
        for (uint32_t i = 0; i < SHARE; i++)
            sum += segments[segment].histogram[i * SHARERS + sharer] * costs[i * SHARERS + sharer];
    running_sum place = sum_over_block(sum);
    if (sharer == 0)
        chunk.segment_starts[segment] = place.before;
    return place.total;
}

/* Each segment becomes a stored block, in which a byte is its own code. */
static __device__ void store_instead(chunk_notes &chunk, uint32_t stored_bytes)
{
    chunk.codes[threadIdx.x] = make_bits(threadIdx.x, 8);
    if (threadIdx.x < CHUNK_SEGMENTS)
        chunk.segment_starts[threadIdx.x] = threadIdx.x * (STORED_HEADER_BITS + 8 * SEGMENT_BYTES);
    if (threadIdx.x == 0)
        chunk.data_bytes = stored_bytes;
}

static __global__ void __launch_bounds__(THREADS) fit_chunks(strip strip)
{
    __shared__ bits literal_codes[LITERAL_SYMBOLS];
    uint32_t band = blockIdx.y, first = blockIdx.x * CHUNK_SEGMENTS, token = threadIdx.x;
    uint32_t size = strip.bytes_in(band, first, CHUNK_SEGMENTS);
    uint32_t count = (size + SEGMENT_BYTES - 1) / SEGMENT_BYTES;
    chunk_notes &chunk = strip.chunks[band * strip.band_chunks + blockIdx.x];
    const segment_notes *segments = &strip.segments[band * strip.band_segments + first];
    if (!size) {
        store_instead(chunk, 0);
        return;
    }

    uint32_t times = 0;
#pragma unroll
    for (uint32_t i = 0; i < CHUNK_SEGMENTS; i++)
        times += i < count ? segments[i].histogram[token] : 0;
    bits code = fit_code<LITERAL_SYMBOLS, MAX_CODE_BITS>(
        spell_token(token), times, threadIdx.x == END_OF_BLOCK, literal_codes);
    chunk.codes[token] = code;
    uint32_t header_bits = write_header(chunk, literal_codes);
    uint32_t token_bits = place_segments(chunk, segments, count, code);

    /* An empty stored block brings the end to a whole byte: 3 bits, padding, and 4 bytes. */
    bits end = literal_codes[END_OF_BLOCK];
    uint32_t coded_bytes = (header_bits + token_bits + end.count + 3 + 7) / 8 + 4;
    uint32_t stored_bytes = size + count * STORED_HEADER_BITS / 8;
    bool is_stored = stored_bytes <= coded_bytes;
    if (threadIdx.x == 0) {
        chunk.end_of_block = end;
        chunk.header_bits = header_bits;
        chunk.data_bytes = coded_bytes;
        chunk.is_stored = is_stored;
    }
    __syncthreads();
    if (is_stored)
        store_instead(chunk, stored_bytes);
}
