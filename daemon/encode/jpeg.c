/* Baseline JPEG by libjpeg-turbo, on many cores.
 *
 * Each band of BLOCK_ROWS is one restart interval (ITU-T T.81, B.2.4.4), which is coded with no
 * reference to the one before. So a band's bytes are those of a JPEG of that band alone, and bands
 * join with a restart marker between them. */
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jerror.h>
#include <jpeglib.h>

#include "encode/encoder.h"
#include "formats/image/jpeg_comments.h"

#define FULL_CHROMA_QUALITY 90 /* from here on, thin filaments keep their colour */
#define HEAD_BYTES 2048        /* holds every table */

/* A batch is compressed between two looks at the task. It holds a 1080p frame. */
#define BATCH_PIXELS (9 * MIB / 4)
#define BATCH_BANDS 256
/* The only thing in it is ColorSpace = 1, which is sRGB (Exif 2.32, 4.6.5). */
static const uint8_t srgb_exif[] = {
    'E', 'x', 'i',  'f',  0, 0, 'M', 'M', 0, 42, 0, 0, 0, 8,              /* to the first list */
    0,   1,   0x87, 0x69, 0, 4, 0,   0,   0, 1,  0, 0, 0, 26, 0, 0, 0, 0, /* to the Exif list */
    0,   1,   0xa0, 0x01, 0, 3, 0,   0,   0, 1,  0, 1, 0, 0,  0, 0, 0, 0,
};

/* ---- libjpeg, which reports failure by longjmp ---- */

struct compressor {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf on_failure;
};

static void on_error(j_common_ptr jpeg)
{
    longjmp(((struct compressor *)jpeg)->on_failure, 1);
}

static boolean on_full(j_compress_ptr jpeg)
{
    ERREXIT(jpeg, JERR_BUFFER_SIZE);
    return FALSE;
}

static void do_nothing(j_compress_ptr jpeg)
{
    (void)jpeg;
}

/* The head of the file, or one band. */
struct part {
    const uint32_t *pixels; /* NULL for the head */
    uint32_t rows;
    uint8_t *start, *end; /* the room for it, and then what it is; NULL if that failed */
};

static void configure(j_compress_ptr jpeg, const struct image *image, uint32_t rows)
{
    const struct encoding *encoding = image->encoding;
    jpeg->image_width = image->width;
    jpeg->image_height = rows;
    jpeg->input_components = sizeof(uint32_t);
    jpeg->in_color_space = JCS_EXT_RGBX;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, (int)encoding->quality, TRUE);
    int luma_factor = encoding->quality < FULL_CHROMA_QUALITY ? 2 : 1;
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = luma_factor;
    jpeg->restart_in_rows = BLOCK_ROWS / (DCTSIZE * luma_factor);
    if (encoding->dpi) {
        jpeg->density_unit = 1; /* inches */
        jpeg->X_density = jpeg->Y_density = (UINT16)MIN(lround(encoding->dpi), UINT16_MAX);
    }
}

static void write_description(j_compress_ptr jpeg, const char *query)
{
    const size_t label = strlen(JPEG_QUERY_LABEL);
    jpeg_write_marker(jpeg, JPEG_APP0 + 1, srgb_exif, sizeof srgb_exif);
    for (size_t size; (size = strnlen(query, JPEG_COMMENT_BYTES - label)); query += size) {
        jpeg_write_m_header(jpeg, JPEG_COM, label + size);
        for (size_t i = 0; i < label + size; i++)
            jpeg_write_m_byte(jpeg, i < label ? JPEG_QUERY_LABEL[i] : query[i - label]);
    }
}

static void write_part(j_compress_ptr jpeg, const struct image *image, struct part *part)
{
    configure(jpeg, image, part->rows);
    jpeg_start_compress(jpeg, TRUE);
    if (!part->pixels)
        write_description(jpeg, image->query);
    JSAMPROW rows[BLOCK_ROWS];
    jpeg_write_scanlines(jpeg, rows, 0); /* the tables, and the heads of the frame and the scan */
    if (part->pixels) {
        part->start = jpeg->dest->next_output_byte;
        for (size_t y = 0; y < part->rows; y++)
            rows[y] = (JSAMPROW)(part->pixels + y * image->width);
        jpeg_write_scanlines(jpeg, rows, part->rows);
        jpeg_finish_compress(jpeg); /* ends with the marker EOI */
    }
    part->end = jpeg->dest->next_output_byte;
}

static void compress_part(const struct image *image, struct part *part)
{
    struct compressor compressor = {
        .destination = { part->start, part->end - part->start, do_nothing, on_full, do_nothing },
    };
    compressor.jpeg.err = jpeg_std_error(&compressor.errors);
    compressor.errors.error_exit = on_error;
    part->end = NULL;
    if (!setjmp(compressor.on_failure)) {
        jpeg_create_compress(&compressor.jpeg);
        compressor.jpeg.dest = &compressor.destination;
        write_part(&compressor.jpeg, image, part);
    }
    jpeg_destroy_compress(&compressor.jpeg);
}

/* ---- Bands ---- */

struct jpeg_file {
    struct image *image;
    struct blob *room; /* for a batch */
    size_t batch_bands, band_room;
    uint32_t bands_written;
    struct part parts[BATCH_BANDS];
};

static void compress_band(void *context, size_t index)
{
    struct jpeg_file *file = context;
    compress_part(file->image, &file->parts[index]);
}

/* The bands in one blob, each but the file's last with a restart marker in place of its EOI. */
static struct blob *join_bands(struct jpeg_file *file, size_t count, struct error *error)
{
    size_t size = 0;
    for (const struct part *band = file->parts; band < file->parts + count; band++) {
        if (!band->end) {
            error_set(error, STATUS_BUSY, "out of memory for a JPEG");
            return NULL;
        }
        if (++file->bands_written * BLOCK_ROWS < file->image->height)
            band->end[-1] = JPEG_RST0 + (file->bands_written - 1) % 8;
        size += band->end - band->start;
    }
    struct blob *joined = blob_new(size, "part of the result", error);
    uint8_t *to = joined ? joined->data : NULL;
    for (const struct part *band = file->parts; to && band < file->parts + count; band++)
        to = mempcpy(to, band->start, band->end - band->start);
    return joined;
}

static bool put_batch(struct jpeg_file *file, const uint32_t *pixels, size_t rows,
                      struct error *error)
{
    const struct image *image = file->image;
    size_t count = divide_up(rows, BLOCK_ROWS);
    for (size_t i = 0; i < count; i++) {
        uint8_t *room = (uint8_t *)file->room->data + i * file->band_room;
        file->parts[i] =
            (struct part){ pixels + i * BLOCK_ROWS * image->width,
                           MIN(rows - i * BLOCK_ROWS, BLOCK_ROWS), room, room + file->band_room };
    }
    if (!task_check(image->task, error) || !task_host_enter(image->task, error))
        return false;
    thread_pool_for(task_threads(image->task), count, compress_band, file);
    task_host_leave(image->task);
    return sink_put(image->sink, join_bands(file, count, error), error);
}

static bool put_strip(void *context, struct output strip, struct error *error)
{
    struct jpeg_file *file = context;
    const uint32_t *pixels = strip.bytes->data;
    size_t width = file->image->width, rows = strip.bytes->size / (width * sizeof *pixels);
    size_t batch_rows = file->batch_bands * BLOCK_ROWS;
    bool going = true;
    for (size_t top = 0; going && top < rows; top += batch_rows)
        going = put_batch(file, pixels + top * width, MIN(rows - top, batch_rows), error);
    blob_release(strip.bytes);
    return going;
}

/* ---- The file ---- */

static bool put_head(const struct image *image, struct error *error)
{
    size_t query_bytes = strlen(image->query);
    struct blob *room = blob_new(HEAD_BYTES + query_bytes + query_bytes / KIB, "a JPEG", error);
    if (!room)
        return false;
    struct part head = { NULL, image->height, room->data, (uint8_t *)room->data + room->size };
    compress_part(image, &head);
    bool done = head.end ? sink_put_bytes(image->sink, head.start, head.end - head.start, error)
                         : fail_no_memory(error);
    blob_release(room);
    return done;
}

static bool write_jpeg(struct image *image, struct error *error)
{
    /* Two bytes a coefficient is the bound that libjpeg-turbo's own tjBufSize gives. */
    size_t band_pixels = roundup(image->width, BLOCK_ROWS) * BLOCK_ROWS;
    struct jpeg_file file = {
        image,
        .batch_bands =
            MIN(MIN(BATCH_PIXELS / band_pixels, BATCH_BANDS), divide_up(image->height, BLOCK_ROWS)),
        .band_room = HEAD_BYTES + 6 * band_pixels,
    };
    bool done = (file.room = blob_new(file.batch_bands * file.band_room, "a JPEG", error)) &&
                image_begin(image, error) && put_head(image, error) &&
                image_each_strip(image, put_strip, &file, error);
    blob_release(file.room);
    return done;
}

const struct encoder jpeg_encoder = {
    .max_side = JPEG_MAX_DIMENSION,
    .strips = { PRODUCT_RGBX, PACKING_BLOCKS },
    .write = write_jpeg,
    .options = PARAM_CHOICES("quality"),
};
