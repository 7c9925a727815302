/* Optimal Huffman codes of limited length, by package-merge. Each of its rounds merges two sorted
 * lists, which a thread for each item does at once; the usual tree would be built by one thread. */
#pragma once

#include "kernels/png/bits.cuh"

/* How many of the sorted values are below the limit. */
template <typename value_at>
static __device__ uint32_t count_below(uint32_t limit, uint32_t size, value_at value)
{
    uint32_t low = 0, high = size;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (value(middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Thread i gets the length for leaves[i], which are sorted weights. */
template <int SYMBOLS, int MAX_LENGTH>
static __device__ uint32_t package_merge(const uint32_t *leaves, uint32_t leaf_count)
{
    __shared__ uint2 lists[2][SYMBOLS]; /* each pair is a package of the next round */
    uint32_t i = threadIdx.x, places[MAX_LENGTH], package_count = 0;
    auto leaf = [&](uint32_t at) { return leaves[at]; };

#pragma unroll
    for (int round = 0; round < MAX_LENGTH; round++) {
        const uint2 *pairs = lists[round % 2];
        auto package = [&](uint32_t at) { return pairs[at].x + pairs[at].y; };
        uint32_t *merged = (uint32_t *)lists[1 - round % 2];
        places[round] = UINT32_MAX;
        if (i < leaf_count) {
            places[round] = i + count_below(leaf(i), package_count, package);
            merged[places[round]] = leaf(i);
        }
        uint32_t j = blockDim.x - 1 - i; /* other warps, as far as there are any */
        if (j < package_count)
            merged[j + count_below(package(j) + 1, leaf_count, leaf)] = package(j);
        package_count = (leaf_count + package_count) / 2;
        __syncthreads();
    }

    /* The lightest items of the last list are chosen, and with a package the two that made it. */
    uint32_t length = 0, chosen = 2 * leaf_count - 2;
#pragma unroll
    for (int round = MAX_LENGTH - 1; round >= 0; round--) {
        bool is_chosen = places[round] < chosen;
        length += is_chosen;
        chosen = 2 * (chosen - __syncthreads_count(is_chosen));
    }
    return length;
}

/* Thread i gives the weight of symbol i, which is 0 from SYMBOLS on, and gets its code as deflate
 * writes it. At least two weights are not 0, and all are below 2^23. */
template <int SYMBOLS, int MAX_LENGTH> static __device__ bits huffman_code(uint32_t weight)
{
    __shared__ uint32_t keys[SYMBOLS], leaves[SYMBOLS], lengths[SYMBOLS];
    uint32_t symbol = threadIdx.x;

    uint32_t key = weight ? weight << 9 | symbol : UINT32_MAX, rank = 0;
    if (symbol < SYMBOLS)
        keys[symbol] = key;
    uint32_t leaf_count = __syncthreads_count(weight);
    if (weight) {
        for (int other = 0; other < SYMBOLS; other++)
            rank += keys[other] < key;
        leaves[rank] = weight;
    }
    __syncthreads();

    uint32_t leaf_length = package_merge<SYMBOLS, MAX_LENGTH>(leaves, leaf_count);
    if (symbol < leaf_count)
        lengths[symbol] = leaf_length;
    __syncthreads();

    /* In order of length, then symbol, each code takes the next 2^-length of the unit interval. A
     * key's low 5 bits are the length again, for the shift. */
    uint32_t length = weight ? lengths[rank] : 0;
    key = weight ? length << 14 | symbol << 5 | length : UINT32_MAX;
    if (symbol < SYMBOLS)
        keys[symbol] = key;
    __syncthreads();
    uint32_t start = 0;
    if (weight)
        for (int other = 0; other < SYMBOLS; other++)
            start += keys[other] < key ? 0x80000000 >> keys[other] % 32 : 0;
    return make_bits(__brev(start << 1), length);
}
