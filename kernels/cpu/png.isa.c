/* One IDAT chunk a band: each thread filters a band and has ISA-L deflate it. */
#include <endian.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zlib.h>

#include "kernels/cpu/cpu.h"
#include "kernels/png/layout.h"

/* Matches further back are mostly short, and cost more than their bytes: looking only this far
 * makes fractals a tenth smaller. */
#define WINDOW_BITS 2

struct encoding {
    const struct png_args *args;
    struct png_layout layout;
    struct png_summary *bands; /* with no bytes if deflate failed */
    uint8_t *filtered;
};

/* ---- Filtering ---- */

/* A group of words, seen in three ways. A pixel is one word, or two at 16 bits. */
typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t pairs __attribute__((vector_size(VECTOR_BYTES)));
#define GROUP_WORDS (VECTOR_BYTES / 4)

static bytes choose(bytes mask, bytes yes, bytes no)
{
    return (yes & mask) | (no & ~mask);
}

static bytes difference(bytes a, bytes b)
{
    return choose((bytes)(a >= b), a - b, b - a);
}

/* The corner can be nearest to left + above - corner only if it lies between the others. */
static bytes paeth(bytes left, bytes above, bytes corner)
{
    bytes to_left = difference(above, corner), to_above = difference(left, corner);
    bytes left_is_nearer = (bytes)(to_above >= to_left);
    bytes is_between = (bytes)((left >= corner) ^ (above >= corner));
    bytes to_side = choose(left_is_nearer, to_left, to_above);
    return choose(is_between & (bytes)(difference(to_left, to_above) < to_side), corner,
                  choose(left_is_nearer, left, above));
}

static __attribute__((noinline)) bytes read_edge(const uint32_t *row, int width, int x)
{
    words group = { 0 };
    for (int i = x < 0 ? -x : 0; i < GROUP_WORDS && x + i < width; i++)
        group[i] = row[x + i];
    return (bytes)group;
}

/* The words from x on, where x may be a pixel before 0. Outside the row it is black. */
static inline bytes read_group(const uint32_t *row, int width, int x)
{
    if (x < 0 || x + GROUP_WORDS > width)
        return read_edge(row, width, x);
    bytes group;
    memcpy(&group, row + x, sizeof group);
    return group;
}

/* Writes the whole group and two bytes more, even at the end of a row. */
static void write_rgb(uint8_t *out, bytes group, int pixel_words)
{
    pairs packed =
        pixel_words == 2 ? (pairs)group : ((pairs)group & 0xffffff) | (pairs)group >> 32 << 24;
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP_WORDS / 2; i++)
        memcpy(out + 6 * i, &(uint64_t){ packed[i] }, sizeof(uint64_t));
}

/* The width is in words. */
KERNEL_FN void filter_row(uint8_t *out, const uint32_t *row, int width, int pixel_words,
                          bool has_alpha, bool is_first)
{
    const uint32_t *above = is_first ? row : row - width;
    int width_above = is_first ? 0 : width; /* with black above it, Paeth's filter is Sub */
    bytes colours = { 0 };
    for (int x = 0; x < width; x += GROUP_WORDS) {
        bytes here = read_group(row, width, x), left = read_group(row, width, x - pixel_words);
        bytes over = read_group(above, width_above, x);
        bytes corner = read_group(above, width_above, x - pixel_words);
        bytes filtered = here - paeth(left, over, corner);
        if (has_alpha)
            memcpy(out + 1 + 4 * (size_t)x, &filtered, sizeof filtered);
        else
            write_rgb(out + 1 + 3 * (size_t)x, filtered, pixel_words);
        colours |= here | over;
    }
    uint64_t any_colour = 0;
    for (size_t i = 0; i < GROUP_WORDS / 2; i++)
        any_colour |= ((pairs)colours)[i];
    out[0] = filter_type(!any_colour, is_first);
}

/* ---- Deflating ---- */

static void put_u32(uint8_t *at, uint32_t value)
{
    value = htobe32(value);
    memcpy(at, &value, sizeof value);
}

static size_t deflate_chunk(uint8_t *chunk, size_t room, uint8_t *data, size_t size)
{
    struct isal_zstream stream;
    _Alignas(64) uint8_t workspace[ISAL_DEF_LVL1_DEFAULT];
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = workspace;
    stream.level_buf_size = sizeof workspace;
    stream.hist_bits = WINDOW_BITS;
    stream.flush = FULL_FLUSH;
    stream.next_in = data;
    stream.avail_in = size;
    stream.next_out = chunk + CHUNK_HEAD_BYTES;
    stream.avail_out = room - CHUNK_FRAME_BYTES;
    if (isal_deflate_stateless(&stream) != COMP_OK)
        return 0;

    put_u32(chunk, stream.total_out);
    memcpy(chunk + 4, (char[]){ 'I', 'D', 'A', 'T' }, 4);
    put_u32(stream.next_out, crc32_gzip_refl(0, chunk + 4, 4 + stream.total_out));
    return stream.total_out + CHUNK_FRAME_BYTES;
}

/* Bands are written band_bound apart, and closed up afterwards. */
static void encode_band(void *context, size_t band)
{
    const struct encoding *encoding = context;
    const struct png_layout *layout = &encoding->layout;
    bool is_16_bit = encoding->args->shape.is_16_bit;
    uint32_t width = layout->width << is_16_bit, rows = rows_of_band(layout, band);
    const uint32_t *top =
        (const uint32_t *)encoding->args->pixels + band * layout->band_rows * width;
    uint8_t *filtered = encoding->filtered + band * (layout->band_pitch + sizeof(bytes));
    for (size_t y = 0; y < rows; y++) {
        uint8_t *out = filtered + y * layout->row_bytes;
        if (encoding->args->shape.has_alpha)
            filter_row(out, top + y * width, width, 1 + is_16_bit, true, y == 0);
        else if (is_16_bit)
            filter_row(out, top + y * width, width, 2, false, y == 0);
        else
            filter_row(out, top + y * width, width, 1, false, y == 0);
    }

    size_t size = layout->row_bytes * rows;
    uint8_t *chunk = encoding->args->chunks + band * layout->band_bound;
    encoding->bands[band].adler = isal_adler32(1, filtered, size);
    encoding->bands[band].bytes = deflate_chunk(chunk, layout->band_bound, filtered, size);
}

int PER_ISA(cpu_png_encode)(void *pool, const struct png_args *args)
{
    struct png_layout layout = png_layout_of(args->shape);
    struct png_summary *bands = args->scratch, all = { .adler = 1 };
    struct encoding encoding = { args, layout, bands, (uint8_t *)(bands + layout.bands) };
    thread_pool_for(pool, layout.bands, encode_band, &encoding);

    for (size_t i = 0; i < layout.bands; i++) {
        if (!bands[i].bytes)
            return ENOMEM;
        memmove(args->chunks + all.bytes, args->chunks + i * layout.band_bound, bands[i].bytes);
        all.bytes += bands[i].bytes;
        all.adler =
            adler32_combine(all.adler, bands[i].adler, layout.row_bytes * rows_of_band(&layout, i));
    }
    *args->summary = all;
    return 0;
}
