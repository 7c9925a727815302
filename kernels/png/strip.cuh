/* What the stages of the GPU's encoder leave for one another. */
#pragma once

#include "kernels/png/bits.cuh"
#include "kernels/png/layout.h"

/* A token is a byte, or a run that repeats the byte before it. Those from 256 on are runs. */
constexpr int TOKENS = 512;
constexpr int RUN_TO_TOKEN = TOKENS - 1 - MAX_RUN;
constexpr int MAX_CODE_BITS = 15;

/* Blocks have a thread for each token, which is also enough for each cell of a segment. */
constexpr int THREADS = TOKENS;
constexpr int CELL_BYTES = 32;
constexpr int CELLS = (SEGMENT_BYTES + CELL_BYTES - 1) / CELL_BYTES;
static_assert(CELLS < THREADS, "the thread after the last cell marks the segment's end");

/* A block's header is at most 17 + 19·3 + 287·7 bits. */
constexpr int HEADER_WORDS = 66;
constexpr uint32_t STORED_HEADER_BITS = 40;
constexpr uint32_t ADLER_MODULUS = 65521;

struct cell_tokens {
    uint32_t starts; /* a bit for each byte at which a token starts */
    uint32_t reach;  /* where the last of them ends, which may be in a later cell */
};

struct segment_notes {
    alignas(16) uint16_t histogram[TOKENS];
    cell_tokens cells[CELLS];
};

struct alignas(16) chunk_notes {
    bits codes[TOKENS];
    bits end_of_block;
    uint32_t header[HEADER_WORDS], header_bits;
    uint32_t segment_starts[CHUNK_SEGMENTS]; /* in bits, not counting the header */
    uint32_t data_bytes;                     /* 0 if the band ends before this chunk */
    bool is_stored;
};

/* The two halves of Adler-32, before their modulus and as if it started from 0. */
struct adler_sums {
    unsigned long long plain, weighted;
};

static_assert(sizeof(segment_notes) <= SEGMENT_NOTES_BYTES, "see layout.h");
static_assert(sizeof(chunk_notes) <= CHUNK_NOTES_BYTES, "see layout.h");
static_assert(sizeof(adler_sums) <= LAUNCH_NOTES_BYTES, "see layout.h");

/* The rows of one launch. The notes are band by band. */
struct strip : png_layout {
    adler_sums *adler;
    segment_notes *segments;
    chunk_notes *chunks;
    uint8_t *filtered;

    /* How many of a band's filtered bytes lie in this range of its segments. */
    __device__ uint32_t bytes_in(uint32_t band, uint32_t first, uint32_t count) const
    {
        uint32_t all = row_bytes * rows_of_band(this, band);
        return min(all, (first + count) * SEGMENT_BYTES) - min(all, first * SEGMENT_BYTES);
    }
};

/* One thread's bytes of the segment blockIdx.x of the band blockIdx.y, in registers. */
struct cell {
    uint32_t words[CELL_BYTES / 4];
    uint32_t size; /* the bytes after these are 0 */
    const uint8_t *source;

    __device__ cell(const strip &strip, uint32_t segment_size)
    {
        uint32_t offset = min(threadIdx.x * CELL_BYTES, segment_size);
        size = min(segment_size - offset, (uint32_t)CELL_BYTES);
        source =
            strip.filtered + blockIdx.y * strip.band_pitch + blockIdx.x * SEGMENT_BYTES + offset;
#pragma unroll
        for (uint32_t i = 0; i < CELL_BYTES / 8; i++) {
            uint2 pair = 8 * i < size ? ((const uint2 *)source)[i] : uint2{};
            words[2 * i] = pair.x;
            words[2 * i + 1] = pair.y;
        }
    }

    __device__ uint32_t mask() const
    {
        return (uint32_t)((1ull << size) - 1);
    }

    template <typename visitor>
    __device__ __forceinline__ void for_each_token(cell_tokens tokens, visitor visit) const
    {
#pragma unroll
        for (int word = 0; word < CELL_BYTES / 4; word++) {
            if (!(tokens.starts & 0xfu << 4 * word))
                continue;
#pragma unroll
            for (int i = 4 * word; i < 4 * word + 4; i++) {
                uint32_t later = tokens.starts >> i >> 1;
                uint32_t length = later ? __ffs(later) : tokens.reach - i;
                if (tokens.starts >> i & 1)
                    visit(length == 1 ? words[word] >> i % 4 * 8 & 0xff : length + RUN_TO_TOKEN);
            }
        }
    }
};
