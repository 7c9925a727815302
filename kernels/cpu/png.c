/* One IDAT chunk a band: each member of the team filters a band and has ISA-L deflate it. */
#include <endian.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "kernels/cpu/cpu.h"
#include "kernels/png/layout.h"

struct encoding {
    const struct png_args *args;
    uint32_t band_rows;
    size_t slot_bytes;         /* bands are written this far apart, then closed up */
    struct png_summary *bands; /* with no bytes if deflate failed */
    uint8_t *filtered;
};

static int paeth(int left, int above, int corner)
{
    int to_left = abs(above - corner), to_above = abs(left - corner);
    int to_corner = abs(left + above - 2 * corner);
    return to_left <= MIN(to_above, to_corner) ? left : to_above <= to_corner ? above : corner;
}

static void filter_row(uint8_t *out, const uint8_t *row, const uint8_t *above, uint32_t width)
{
    *out++ = above ? FILTER_PAETH : FILTER_SUB;
    for (size_t x = 0; x < width; x++)
        for (size_t i = 4 * x; i < 4 * x + 3; i++)
            *out++ = row[i] -
                     paeth(x ? row[i - 4] : 0, above ? above[i] : 0, above && x ? above[i - 4] : 0);
}

static void put_u32(uint8_t *at, uint32_t value)
{
    value = htobe32(value);
    memcpy(at, &value, sizeof value);
}

static size_t deflate_chunk(uint8_t *chunk, size_t room, uint8_t *bytes, size_t size)
{
    struct isal_zstream stream;
    _Alignas(64) uint8_t workspace[ISAL_DEF_LVL1_DEFAULT];
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = workspace;
    stream.level_buf_size = sizeof workspace;
    stream.flush = FULL_FLUSH;
    stream.next_in = bytes;
    stream.avail_in = size;
    stream.next_out = chunk + CHUNK_HEAD_BYTES;
    stream.avail_out = room - CHUNK_FRAME_BYTES;
    if (isal_deflate_stateless(&stream) != COMP_OK)
        return 0;

    put_u32(chunk, stream.total_out);
    memcpy(chunk + 4, "IDAT", 4);
    put_u32(stream.next_out, crc32_gzip_refl(0, chunk + 4, 4 + stream.total_out));
    return stream.total_out + CHUNK_FRAME_BYTES;
}

static uint32_t rows_of_band(const struct encoding *encoding, size_t band)
{
    return MIN(encoding->band_rows, encoding->args->rows - band * encoding->band_rows);
}

static void encode_band(void *context, size_t band)
{
    const struct encoding *encoding = context;
    uint32_t width = encoding->args->width, top = band * encoding->band_rows;
    uint32_t rows = rows_of_band(encoding, band);
    uint8_t *filtered = encoding->filtered + filtered_bytes(width, top);
    const uint32_t *row = encoding->args->pixels + (size_t)top * width;
    for (uint32_t y = 0; y < rows; y++, row += width)
        filter_row(filtered + filtered_bytes(width, y), (const uint8_t *)row,
                   y ? (const uint8_t *)(row - width) : NULL, width);

    size_t size = filtered_bytes(width, rows);
    uint8_t *slot = encoding->args->chunks + band * encoding->slot_bytes;
    encoding->bands[band].adler = isal_adler32(1, filtered, size);
    encoding->bands[band].bytes = deflate_chunk(slot, encoding->slot_bytes, filtered, size);
}

int cpu_png_encode(void *team, const struct png_args *args)
{
    uint32_t band_rows = MIN(png_band_rows(args->width), args->rows);
    size_t bands = howmany(args->rows, band_rows);
    struct encoding encoding = {
        .args = args,
        .band_rows = band_rows,
        .slot_bytes = png_band_bound(args->width, band_rows),
        .bands = args->scratch,
        .filtered = (uint8_t *)args->scratch + bands * sizeof *encoding.bands,
    };
    team_for(team, bands, encode_band, &encoding);

    struct png_summary all = { .adler = 1 };
    for (size_t i = 0; i < bands; i++) {
        struct png_summary band = encoding.bands[i];
        if (!band.bytes)
            return EOVERFLOW;
        memmove(args->chunks + all.bytes, args->chunks + i * encoding.slot_bytes, band.bytes);
        all.bytes += band.bytes;
        all.adler = adler32_combine(all.adler, band.adler,
                                    filtered_bytes(args->width, rows_of_band(&encoding, i)));
    }
    *args->summary = all;
    return 0;
}
