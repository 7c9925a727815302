/* The bands of a PNG strip refer to nothing above them, so they are copied as they are, and only
 * the checksum of the whole is new. */
#include <png.h>
#include <string.h>

#include "formats/image/png_chunks.h"
#include "parts/strip.h"

#define METRES_PER_INCH 0.0254
#define IHDR_BYTES 13
#define PHYS_BYTES 9
#define ZLIB_HEAD "\x78\x01"
#define ZLIB_TAIL "\x03\x00" /* an empty final block; the checksum follows */

struct layout {
    uint32_t width, rows;
    bool is_16_bit, has_alpha;
    double dpi;
    size_t bands_start, bands_end; /* whole chunks, in the file */
    uint32_t adler;
};

static bool is_chunk(const struct png_chunk *chunk, const char *type, size_t size)
{
    return strcmp(chunk->type, type) == 0 && chunk->size == size;
}

/* png_writer puts the two ends of the zlib stream in chunks of their own, around the bands. */
static bool read_chunks(struct layout *layout, const struct blob *file, struct error *error)
{
    struct png_chunk chunk = { 0 }, first = { 0 }, last = { 0 };
    while (strcmp(chunk.type, "IEND") != 0) {
        if (!png_next_chunk(file, &chunk, error) || !png_check_chunk(&chunk, error))
            return false;
        if (is_chunk(&chunk, "IHDR", IHDR_BYTES)) {
            layout->width = png_get_uint_32(chunk.data);
            layout->rows = png_get_uint_32(chunk.data + 4);
            layout->is_16_bit = chunk.data[8] == 16;
            layout->has_alpha = chunk.data[9] == PNG_COLOR_TYPE_RGBA;
        } else if (is_chunk(&chunk, "pHYs", PHYS_BYTES)) {
            layout->dpi = png_get_uint_32(chunk.data) * METRES_PER_INCH;
        } else if (strcmp(chunk.type, "IDAT") == 0) {
            first = first.data ? first : chunk;
            last = chunk;
        }
    }
    if (first.size != 2 || memcmp(first.data, ZLIB_HEAD, 2) != 0 || last.size != 6 ||
        memcmp(last.data, ZLIB_TAIL, 2) != 0)
        return fail(error, STATUS_INVALID,
                    "only a PNG as render writes it with compression=fast can be joined");
    const uint8_t *bytes = file->data;
    layout->bands_start = first.data - bytes + first.size + PNG_CHUNK_TAIL_BYTES;
    layout->bands_end = last.data - bytes - PNG_CHUNK_HEAD_BYTES;
    layout->adler = png_get_uint_32(last.data + 2);
    return true;
}

static bool begin(struct poster *poster, const struct strip *first, const struct layout *layout,
                  struct sink *sink, struct error *error)
{
    struct png_description whole = { layout->width, first->picture_height, layout->dpi,
                                     poster->query, layout->is_16_bit,     layout->has_alpha };
    return sink->begin(sink, &(struct result_info){ "image/png", "png", RESULT_SIZE_UNKNOWN },
                       error) &&
           (poster->writer = png_writer_open(&whole, sink, error));
}

static bool add(struct poster *poster, const struct strip *strip, struct sink *sink,
                struct error *error)
{
    struct layout layout = { 0 };
    if (!read_chunks(&layout, strip->file, error) ||
        !poster_take_rows(poster, strip, layout.width, layout.rows, error) ||
        !(poster->writer || begin(poster, strip, &layout, sink, error)))
        return false;
    struct blob *bands =
        blob_slice(strip->file, layout.bands_start, layout.bands_end - layout.bands_start, error);
    return bands &&
           png_writer_put_encoded(poster->writer, bands, layout.rows, layout.adler, error) &&
           (!strip->is_last || png_writer_finish(poster->writer, error));
}

static struct blob *find_query(const struct blob *file, struct error *error)
{
    return png_find_text(file, "mandeld", error);
}

const struct poster_format png_poster = { "a PNG", "png", png_is_file, find_query, add };
