/* Joins PNGs that are crops of whole rows. Their bands refer to nothing above them, so they are
 * copied as they are, and only the checksum of the whole is new. */
#include <inttypes.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "formats/png_chunks.h"
#include "params/args.h"
#include "parts/joiners.h"
#include "view/view.h"

#define METRES_PER_INCH 0.0254
#define IHDR_BYTES 13
#define PHYS_BYTES 9
#define ZLIB_HEAD "\x78\x01"
#define ZLIB_TAIL "\x03\x00" /* an empty final block; the checksum follows */

struct strip {
    uint32_t width, rows;
    bool is_16_bit;
    double dpi;
    size_t bands_start, bands_end; /* whole chunks, in the file */
    uint32_t adler;

    char *query; /* without its crop */
    uint64_t top, picture_width, picture_height;
};

static bool is_chunk(const struct png_chunk *chunk, const char *type, size_t size)
{
    return strcmp(chunk->type, type) == 0 && chunk->size == size;
}

/* png_writer puts the two ends of the zlib stream in chunks of their own, around the bands. */
static bool read_chunks(struct strip *strip, const struct blob *file, struct error *error)
{
    struct png_chunk chunk = { 0 }, first = { 0 }, last = { 0 };
    while (strcmp(chunk.type, "IEND") != 0) {
        if (!png_next_chunk(file, &chunk, error) || !png_check_chunk(&chunk, error))
            return false;
        if (is_chunk(&chunk, "IHDR", IHDR_BYTES)) {
            strip->width = png_get_uint_32(chunk.data);
            strip->rows = png_get_uint_32(chunk.data + 4);
            strip->is_16_bit = chunk.data[8] == 16;
        } else if (is_chunk(&chunk, "pHYs", PHYS_BYTES)) {
            strip->dpi = png_get_uint_32(chunk.data) * METRES_PER_INCH;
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
    strip->bands_start = first.data - bytes + first.size + PNG_CHUNK_TAIL_BYTES;
    strip->bands_end = last.data - bytes - PNG_CHUNK_HEAD_BYTES;
    strip->adler = png_get_uint_32(last.data + 2);
    return true;
}

static uint64_t number_in(const struct args *args, const char *name, int commas_before)
{
    const struct arg *arg = args_find(args, name);
    const char *text = arg ? arg->text : "";
    for (; commas_before && strchr(text, ','); commas_before--)
        text = strchr(text, ',') + 1;
    return strtoull(text, NULL, 10);
}

static void remove_crop(char *query)
{
    char *pair = strstr(query, "&crop=");
    const char *rest = pair ? strchrnul(pair + 1, '&') : NULL;
    if (pair)
        memmove(pair, rest, strlen(rest) + 1);
}

static bool read_query(struct strip *strip, const struct blob *file, struct error *error)
{
    struct args args = { 0 };
    struct blob *text = png_find_text(file, "mandeld", error);
    bool done = text && args_add_query(&args, text->data, text->size, error) &&
                ((strip->query = strndup(text->data, text->size)) || fail_no_memory(error));
    if (done) {
        strip->top = number_in(&args, "crop", 1);
        strip->picture_width = number_in(&args, "width", 0);
        strip->picture_height = number_in(&args, "height", 0);
        remove_crop(strip->query);
    } else if (error->status == STATUS_NOT_FOUND) {
        error->status = STATUS_INVALID;
    }
    args_free(&args);
    blob_release(text);
    return done;
}

static bool check_fit(const struct poster *poster, const struct strip *strip, bool is_last,
                      struct error *error)
{
    uint64_t end = strip->top + strip->rows;
    if (poster->query && strcmp(poster->query, strip->query) != 0)
        return fail(error, STATUS_INVALID, "its parameters are not those of the first part");
    if (!strip->width || !strip->rows || end > strip->picture_height ||
        MAX(strip->width, strip->picture_height) > VIEW_MAX_SIDE)
        return fail(error, STATUS_INVALID, "its size does not agree with its parameters");
    if (strip->width != strip->picture_width)
        return fail(error, STATUS_INVALID, "its crop must be as wide as the picture");
    if (strip->top != poster->rows)
        return fail(error, STATUS_INVALID, "it starts at row %" PRIu64 ", but %" PRIu64 " is next",
                    strip->top, poster->rows);
    return !is_last || end == strip->picture_height ||
           fail(error, STATUS_INVALID, "it is the last part, but row %" PRIu64 " is missing", end);
}

static bool begin(struct poster *poster, struct strip *first, struct sink *sink,
                  struct error *error)
{
    struct png_description whole = { first->width, first->picture_height, first->dpi, first->query,
                                     first->is_16_bit };
    poster->query = first->query;
    first->query = NULL;
    return sink->begin(sink, &(struct result_info){ "image/png", "png", RESULT_SIZE_UNKNOWN },
                       error) &&
           (poster->writer = png_writer_open(&whole, sink, error));
}

bool poster_add(struct poster *poster, struct blob *png, bool is_last, struct sink *sink,
                struct error *error)
{
    struct strip strip = { 0 };
    bool fits = (png_is_file(png) || fail(error, STATUS_INVALID, "it is not a PNG")) &&
                read_chunks(&strip, png, error) && read_query(&strip, png, error) &&
                check_fit(poster, &strip, is_last, error) &&
                (poster->writer || begin(poster, &strip, sink, error));
    free(strip.query);
    if (!fits)
        return false;
    poster->rows += strip.rows;
    struct blob *bands =
        blob_slice(png, strip.bands_start, strip.bands_end - strip.bands_start, error);
    return bands && png_writer_put_encoded(poster->writer, bands, strip.rows, strip.adler, error) &&
           (!is_last || png_writer_finish(poster->writer, error));
}

void poster_free(struct poster *poster)
{
    png_writer_free(poster->writer);
    free(poster->query);
}
