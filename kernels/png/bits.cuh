/* Bit strings and bit sets that a block of threads builds together in shared memory. */
#pragma once

#include <stdint.h>

constexpr uint32_t WHOLE_WARP = 0xffffffff;

/* Up to 24 bits for a deflate stream, the first in the lowest place. */
struct bits {
    uint32_t value : 24, count : 8;
};

static __device__ bits make_bits(uint32_t value, uint32_t count)
{
    return { value, count };
}

static __device__ bits operator+(bits first, bits second)
{
    return make_bits(first.value | second.value << first.count, first.count + second.count);
}

/* Writes at any bit of memory that started zeroed, whatever other threads write beside it. */
static __device__ void put_bits(uint32_t *words, uint64_t position, uint32_t value)
{
    uint64_t shifted = (uint64_t)value << position % 32;
    if ((uint32_t)shifted)
        atomicXor(&words[position / 32], (uint32_t)shifted);
    if (shifted >> 32)
        atomicXor(&words[position / 32 + 1], (uint32_t)(shifted >> 32));
}

/* The same for many values in a row, a word at a time. */
struct bit_writer {
    uint32_t *word;
    uint32_t pending, filled;

    __device__ bit_writer(uint32_t *words, uint32_t position)
        : word(words + position / 32), pending(0), filled(position % 32)
    {
    }

    __device__ void put(bits next)
    {
        uint32_t value = next.value;
        pending |= value << filled;
        filled += next.count;
        if (filled >= 32) {
            atomicXor(word++, pending);
            filled -= 32;
            pending = value >> (next.count - filled);
        }
    }

    __device__ void flush()
    {
        if (pending)
            atomicXor(word, pending);
    }
};

/* Thread i says whether i is in the set. A barrier must follow. */
static __device__ void vote_into(uint32_t *set, bool member)
{
    uint32_t members = __ballot_sync(WHOLE_WARP, member);
    if (threadIdx.x % 32 == 0)
        set[threadIdx.x / 32] = members;
}

/* The last member below `index`, or -1. */
static __device__ int member_before(const uint32_t *set, int index)
{
    int word = index / 32;
    uint32_t members = set[word] & ~(~0u << index % 32);
    while (!members && word > 0)
        members = set[--word];
    return 32 * word + 31 - __clz(members);
}

/* The first member above `index`. There must be one. */
static __device__ int member_after(const uint32_t *set, int index)
{
    int word = index / 32;
    uint32_t members = set[word] & ~1u << index % 32;
    while (!members)
        members = set[++word];
    return 32 * word + __ffs(members) - 1;
}
