/* The width and the height, a line each, then RGB bytes by columns, each from the bottom up. */
#include "encode/encoder.h"

static bool put_strip(void *sink, struct output strip, struct error *error)
{
    size_t pixels = strip.bytes->size / 4;
    struct blob *packed = blob_new(3 * pixels, "part of the result", error);
    const uint8_t *rgbx = strip.bytes->data;
    uint8_t *rgb = packed ? packed->data : NULL;
    for (size_t i = 0; rgb && i < pixels; i++)
        for (size_t channel = 0; channel < 3; channel++)
            rgb[3 * i + channel] = rgbx[4 * i + channel];
    blob_release(strip.bytes);
    return sink_put(sink, packed, error);
}

static bool write_dat(struct image *image, struct error *error)
{
    char head[32];
    int length = snprintf(head, sizeof head, "%u\n%u\n", image->width, image->height);
    uint64_t bytes = (uint64_t)dat_encoder.pixel_bytes * image->width * image->height;
    return image_begin_with(image, blob_copy(head, length, error), bytes, error) &&
           image_each_strip(image, put_strip, image->sink, error);
}

const struct encoder dat_encoder = {
    .pixel_bytes = 3,
    .strips = { PRODUCT_RGBX, .by_columns = true },
    .write = write_dat,
};
