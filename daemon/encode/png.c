/* PNG, compressed by the devices, or by libpng for compression=small. */
#include "kernels/png/png.h"

#include "encode/encoder.h"
#include "formats/image/png_writer.h"

struct png_file {
    struct image *image;
    struct png_writer *writer;
};

static struct strip_format choose_strips(const struct encoding *encoding)
{
    return (struct strip_format){
        encoding->bits == BITS_16 ? PRODUCT_RGBX16 : PRODUCT_RGBX,
        encoding->compression == COMPRESSION_FAST ? PACKING_PNG : PACKING_NONE,
    };
}

static bool put_strip(void *context, struct output strip, struct error *error)
{
    const struct png_file *file = context;
    const struct image *image = file->image;
    if (image->encoding->compression == COMPRESSION_SMALL)
        return png_writer_put_pixels(file->writer, strip.bytes, image->task, error);
    uint64_t band_rows = png_band_rows(image->width);
    uint32_t rows = MIN(strip.count * band_rows, image->height - strip.first * band_rows);
    return png_writer_put_encoded(file->writer, strip.bytes, rows, strip.tag, error);
}

static bool write_png(struct image *image, struct error *error)
{
    struct png_description description = { image->width,
                                           image->height,
                                           image->encoding->dpi,
                                           image->query,
                                           image->encoding->bits == BITS_16,
                                           image->has_alpha };
    struct png_file file = { image };
    bool done = image_begin(image, error) &&
                (file.writer = png_writer_open(&description, image->sink, error)) &&
                image_each_strip(image, put_strip, &file, error) &&
                png_writer_finish(file.writer, error);
    png_writer_free(file.writer);
    return done;
}

const struct encoder png_encoder = {
    .choose_strips = choose_strips,
    .write = write_png,
    .options = PARAM_CHOICES("bits", "compression"),
    .holds_alpha = true,
};
