/* How rows are divided for compression, and how much room the parts take.
 *
 * A band's filtered bytes are one stream. The GPU cuts that into chunks, each an IDAT with a
 * Huffman code of its own, and chunks into segments, each the work of one block of threads. */
#pragma once

#include "kernels/png/png.h"

#define CHUNK_HEAD_BYTES 8   /* length and type */
#define CHUNK_FRAME_BYTES 12 /* those and the CRC */

#define MAX_RUN 258
#define SEGMENT_BYTES (60 * MAX_RUN) /* so that a segment's end does not split a long run */
#define CHUNK_SEGMENTS 32

/* The most that an encoder may keep in scratch, beside the filtered bytes. */
#define SEGMENT_NOTES_BYTES 5120
#define CHUNK_NOTES_BYTES 3072
#define LAUNCH_NOTES_BYTES 16

/* The counts are those of a whole band. The last band may leave some unused. */
struct png_layout {
    uint32_t width, rows;
    size_t row_bytes; /* filtered */
    uint32_t bands, band_rows, band_segments, band_chunks;
    size_t band_pitch; /* from one band's filtered bytes to the next's */
    size_t band_bound; /* of its chunks; a multiple of 16 */
};

KERNEL_API struct png_layout png_layout_of(struct png_shape);

/* Rows take Paeth's filter: choosing among them all gains about 1% on fractals. Where a row and
 * the one above are black it gives zeros as None does, and with None the run goes on unbroken. */
KERNEL_FN uint8_t filter_type(bool is_black, bool starts_band)
{
    enum { NONE = 0, SUB = 1, PAETH = 4 };
    return is_black ? NONE : starts_band ? SUB : PAETH;
}

KERNEL_FN uint32_t rows_of_band(const struct png_layout *layout, uint32_t band)
{
    uint32_t left = layout->rows - band * layout->band_rows;
    return left < layout->band_rows ? left : layout->band_rows;
}
