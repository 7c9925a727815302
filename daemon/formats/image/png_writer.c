#include "formats/image/png_writer.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define METRES_PER_INCH 0.0254
#define SMALL_LEVEL 7
#define SMALL_CHUNK_BYTES (256 * KIB)

struct png_writer {
    png_structp png;
    png_infop info;
    struct sink *sink;
    size_t plane_bytes; /* of one channel in a row */
    bool has_alpha;
    bool has_encoded_rows;
    uint32_t adler; /* of those rows */

    /* What libpng writes waits here, so that a slow reader never holds a turn on the host. */
    struct blob *pending;
    size_t pending_size;

    struct error *error; /* of the call in progress */
};

/* ---- libpng, which reports failure by longjmp ---- */

static void on_error(png_structp png, const char *message)
{
    struct png_writer *writer = png_get_error_ptr(png);
    error_set(writer->error, STATUS_SYSTEM, "cannot write the PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_bytes(png_structp png, png_bytep bytes, size_t size)
{
    struct png_writer *writer = png_get_io_ptr(png);
    size_t needed = writer->pending_size + size;
    if (!writer->pending)
        writer->pending = blob_new(KIB, "a PNG", writer->error);
    if (!writer->pending || (needed > writer->pending->size &&
                             !blob_resize(writer->pending, 2 * needed, "a PNG", writer->error)))
        png_longjmp(png, 1);
    memcpy((char *)writer->pending->data + writer->pending_size, bytes, size);
    writer->pending_size = needed;
}

static void on_flush(png_structp png)
{
    (void)png;
}

static bool attempt(struct png_writer *writer, void (*action)(struct png_writer *, const void *),
                    const void *argument, struct error *error)
{
    writer->error = error;
    if (setjmp(png_jmpbuf(writer->png)))
        return false;
    action(writer, argument);
    return true;
}

static bool send_pending(struct png_writer *writer, struct error *error)
{
    size_t size = writer->pending_size;
    writer->pending_size = 0;
    return !size || sink_put_bytes(writer->sink, writer->pending->data, size, error);
}

/* ---- Actions for `attempt` ---- */

static void write_head(struct png_writer *writer, const void *argument)
{
    const struct png_description *description = argument;
    png_structp png = writer->png;
    png_set_write_fn(png, writer, on_bytes, on_flush);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(png, SMALL_LEVEL);
    png_set_compression_buffer_size(png, SMALL_CHUNK_BYTES);

    png_set_IHDR(png, writer->info, description->width, description->height,
                 description->is_16_bit ? 16 : 8,
                 description->has_alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, writer->info, PNG_sRGB_INTENT_PERCEPTUAL);
    if (description->dpi > 0) {
        uint32_t per_metre = (uint32_t)lround(description->dpi / METRES_PER_INCH);
        png_set_pHYs(png, writer->info, per_metre, per_metre, PNG_RESOLUTION_METER);
    }
    png_text text = { .compression = PNG_TEXT_COMPRESSION_NONE,
                      .key = "mandeld",
                      .text = (char *)description->query };
    png_set_text(png, writer->info, &text, 1);
    png_write_info(png, writer->info);
    if (!description->has_alpha)
        png_set_filler(png, 0, PNG_FILLER_AFTER);
}

static void write_row(struct png_writer *writer, const void *row)
{
    png_write_row(writer->png, row);
}

static void write_zlib_header(struct png_writer *writer, const void *unused)
{
    (void)unused;
    png_write_chunk(writer->png, (png_const_bytep) "IDAT", (const png_byte[]){ 0x78, 0x01 }, 2);
}

static void write_tail(struct png_writer *writer, const void *unused)
{
    (void)unused;
    if (!writer->has_encoded_rows) {
        png_write_end(writer->png, NULL);
        return;
    }
    png_byte ending[6] = { 0x03, 0x00 }; /* an empty final block, then the checksum */
    png_save_uint_32(ending + 2, writer->adler);
    png_write_chunk(writer->png, (png_const_bytep) "IDAT", ending, sizeof ending);
    png_write_chunk(writer->png, (png_const_bytep) "IEND", NULL, 0); /* png_write_end would fail */
}

/* ---- The interface ---- */

struct png_writer *png_writer_open(const struct png_description *description, struct sink *sink,
                                   struct error *error)
{
    struct png_writer *writer = malloc(sizeof *writer);
    if (writer) {
        *writer = (struct png_writer){ .sink = sink,
                                       .plane_bytes = description->width << description->is_16_bit,
                                       .has_alpha = description->has_alpha,
                                       .adler = 1,
                                       .error = error };
        writer->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, writer, on_error, NULL);
        writer->info = png_create_info_struct(writer->png);
    }
    if (!writer || !writer->info)
        no_memory(error);
    else if (attempt(writer, write_head, description, error))
        return writer;
    png_writer_free(writer);
    return NULL;
}

bool png_writer_put_encoded(struct png_writer *writer, struct blob *chunks, uint32_t rows,
                            uint32_t adler, struct error *error)
{
    if (!writer->has_encoded_rows &&
        !(attempt(writer, write_zlib_header, NULL, error) && send_pending(writer, error))) {
        blob_release(chunks);
        return false;
    }
    writer->has_encoded_rows = true;
    z_off_t filtered_bytes =
        (z_off_t)rows * (1 + (3 + writer->has_alpha) * (z_off_t)writer->plane_bytes);
    writer->adler = (uint32_t)adler32_combine(writer->adler, adler, filtered_bytes);
    return sink_put(writer->sink, chunks, error);
}

bool png_writer_put_pixels(struct png_writer *writer, struct blob *pixels, struct task *task,
                           struct error *error)
{
    size_t row_bytes = 4 * writer->plane_bytes;
    bool done = task_host_enter(task, error);
    if (done) {
        for (size_t at = 0; done && at < pixels->size; at += row_bytes)
            done = attempt(writer, write_row, (char *)pixels->data + at, error) &&
                   task_host_turn(task, error);
        task_host_leave(task);
    }
    blob_release(pixels);
    return done && send_pending(writer, error);
}

bool png_writer_finish(struct png_writer *writer, struct error *error)
{
    return attempt(writer, write_tail, NULL, error) && send_pending(writer, error);
}

void png_writer_free(struct png_writer *writer)
{
    if (!writer)
        return;
    png_destroy_write_struct(&writer->png, &writer->info);
    blob_release(writer->pending);
    free(writer);
}
