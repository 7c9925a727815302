/* The first stage: pixels to PNG's filtered bytes, a block for each row. */
#pragma once

#include "kernels/png/strip.cuh"

constexpr uint32_t TOP_BITS = 0x80808080;

/* ---- Four bytes at a time ---- */

/* Only the top bit of each byte of the answer counts. */
static __device__ uint32_t at_least(uint32_t a, uint32_t b)
{
    uint32_t by_low_bits = (a | TOP_BITS) - (b & ~TOP_BITS);
    return (a & ~b) | (~(a ^ b) & by_low_bits);
}

static __device__ uint32_t choose(uint32_t top_bits, uint32_t yes, uint32_t no)
{
    uint32_t mask = ((top_bits & TOP_BITS) >> 7) * 0xff;
    return (yes & mask) | (no & ~mask);
}

/* The neighbour nearest to left + above - corner, with ties in that order. */
static __device__ uint32_t paeth(uint32_t left, uint32_t above, uint32_t corner)
{
    uint32_t to_left = __vabsdiffu4(above, corner), to_above = __vabsdiffu4(left, corner);
    uint32_t left_is_nearer = at_least(to_above, to_left);
    uint32_t side = choose(left_is_nearer, left, above);
    uint32_t to_side = choose(left_is_nearer, to_left, to_above);

    /* The corner can be nearest only if it lies between the others, and then is this far away. */
    uint32_t is_between = at_least(left, corner) ^ at_least(above, corner);
    uint32_t to_corner = __vabsdiffu4(to_left, to_above);
    return choose(is_between & ~at_least(to_corner, to_side), corner, side);
}

/* ---- Rows ---- */

struct byte_window {
    uint32_t bytes, left; /* four bytes of RGB, and those of one pixel earlier */
};

/* From byte `first` of the row, which may be a little before its start. Outside it is black. */
static __device__ byte_window read_window(const uint32_t *row, uint32_t width, int first)
{
    uint32_t x = (uint32_t)(first + 6) / 3 - 2, channel = (uint32_t)(first + 6) % 3;
    auto pixel = [&](uint32_t at) { return at < width ? row[at] : 0; };
    uint32_t selector = 0x654210 >> 4 * channel;
    return { __byte_perm(pixel(x), pixel(x + 1), selector),
             __byte_perm(pixel(x - 1), pixel(x), selector) };
}

/* The same for 16 bits, where a pixel has six bytes. */
static __device__ byte_window read_window(const uint64_t *row, uint32_t width, int first)
{
    uint32_t x = (uint32_t)(first + 6) / 6 - 1, skipped = (uint32_t)(first + 6) % 6 * 8;
    auto pixel = [&](uint32_t at) { return at < width ? row[at] : 0; };
    return { (uint32_t)(pixel(x) >> skipped | pixel(x + 1) << (48 - skipped)),
             (uint32_t)(pixel(x - 1) >> skipped | pixel(x) << (48 - skipped)) };
}

/* With alpha, a row's bytes are already those of the file. */
template <int words> struct with_alpha {
    uint32_t word[words];
};

template <int words>
static __device__ byte_window read_window(const with_alpha<words> *row, uint32_t width, int first)
{
    uint32_t x = (uint32_t)(first + 4) / 4 - 1, skipped = (uint32_t)(first + 4) % 4 * 8;
    auto word = [&](uint32_t at) { return at < words * width ? ((const uint32_t *)row)[at] : 0; };
    return { __funnelshift_r(word(x), word(x + 1), skipped),
             __funnelshift_r(word(x - words), word(x - words + 1), skipped) };
}

/* Writes those of the word's bytes that are in the row, where it starts at byte `first`. */
static __device__ void write_word(uint8_t *row, int size, int first, uint32_t word)
{
    if (first >= 0 && first + 4 <= size)
        *(uint32_t *)(row + first) = word;
    else
        for (int i = max(first, 0); i < min(first + 4, size); i++)
            row[i] = word >> 8 * (i - first);
}

template <typename pixel>
static __global__ void filter_rows(strip strip, const pixel *__restrict__ pixels)
{
    uint32_t band = blockIdx.y, y = blockIdx.x, width = strip.width;
    if (y >= rows_of_band(&strip, band))
        return;
    const pixel *row = pixels + (size_t)(band * strip.band_rows + y) * width;
    uint8_t *out = strip.filtered + band * strip.band_pitch + strip.row_bytes * y + 1;

    /* With black above it, Paeth's filter is Sub. */
    const pixel *row_above = y ? row - width : row;
    uint32_t width_above = y ? width : 0, colours = 0;
    int size = strip.row_bytes - 1, misalignment = (uintptr_t)out % 4;
    for (int first = 4 * (int)threadIdx.x - misalignment; first < size; first += 4 * blockDim.x) {
        byte_window here = read_window(row, width, first);
        byte_window above = read_window(row_above, width_above, first);
        write_word(out, size, first,
                   __vsub4(here.bytes, paeth(here.left, above.bytes, above.left)));
        colours |= here.bytes | above.bytes;
    }

    bool is_black = !__syncthreads_or(colours != 0);
    if (threadIdx.x > 0)
        return;
    out[-1] = filter_type(is_black, y == 0);
    if (y + 1 == rows_of_band(&strip, band))
        for (uint8_t *padding = out + size; (uintptr_t)padding % sizeof(uint2); padding++)
            *padding = 0;
    if (band == 0 && y == 0)
        *strip.adler = {};
}
