#include "kernels/png/layout.h"

#include <sys/param.h>

/* Each band has a Huffman code to send, and its first row cannot be predicted from the one above.
 * But it is also the least that a device can take of a picture. So a narrow picture has smaller
 * bands, which leaves a frame of 16:9 enough of them to share. */
#define BAND_PIXELS 65536
#define LEAST_BAND_PIXELS 16384
#define BANDS_A_FRAME 32
#define TILE_ROWS 16 /* of the escape kernel */

uint32_t png_band_rows(uint32_t width)
{
    uint32_t usual = BAND_PIXELS / width + TILE_ROWS / 2;
    uint32_t shared = MAX(LEAST_BAND_PIXELS / width, width * 9 / 16 / BANDS_A_FRAME);
    return MAX(MIN(usual, shared) / TILE_ROWS, 1) * TILE_ROWS;
}

struct png_layout png_layout_of(struct png_shape shape)
{
    uint32_t width = shape.width, rows = shape.rows, band_rows = MIN(png_band_rows(width), rows);
    size_t pixel_bytes = (3 + shape.has_alpha) << shape.is_16_bit;
    size_t row_bytes = 1 + width * pixel_bytes, bytes = row_bytes * band_rows;
    uint32_t segments = howmany(bytes, SEGMENT_BYTES);
    return (struct png_layout){
        .width = width,
        .rows = rows,
        .row_bytes = row_bytes,
        .bands = howmany(rows, band_rows),
        .band_rows = band_rows,
        .band_segments = segments,
        .band_chunks = howmany(segments, CHUNK_SEGMENTS),
        .band_pitch = (size_t)segments * SEGMENT_BYTES,
        /* Noise is stored, for 5 bytes a segment and the chunks' frames. */
        .band_bound = roundup(bytes + bytes / 1024 + 64, 16),
    };
}

size_t png_bound(struct png_shape shape)
{
    struct png_layout layout = png_layout_of(shape);
    return layout.bands * layout.band_bound;
}

size_t png_scratch_bytes(struct png_shape shape)
{
    struct png_layout layout = png_layout_of(shape);
    size_t notes = (size_t)layout.band_segments * SEGMENT_NOTES_BYTES +
                   (size_t)layout.band_chunks * CHUNK_NOTES_BYTES;
    return LAUNCH_NOTES_BYTES + layout.bands * (notes + layout.band_pitch);
}
