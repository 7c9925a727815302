/* One number a pixel, as NumPy stores an array. */
#include "formats/matrix/npy.h"

#include "encode/encoder.h"

static struct strip_format choose_strips(const struct encoding *encoding)
{
    static const enum product products[] = { PRODUCT_COUNT, PRODUCT_SMOOTH, PRODUCT_DISTANCE };
    return (struct strip_format){ products[encoding->field] };
}

static bool write_npy(struct image *image, struct error *error)
{
    const char *type = image->encoding->field == FIELD_COUNT ? "'<u8'" : "'<f8'";
    uint64_t shape[] = { image->height, image->width };
    return image_begin_with(image, npy_header(type, 2, shape, error),
                            npy_encoder.pixel_bytes * shape[0] * shape[1], error) &&
           image_each_strip(image, sink_put_output, image->sink, error);
}

const struct encoder npy_encoder = {
    .pixel_bytes = 8,
    .choose_strips = choose_strips,
    .write = write_npy,
    .options = PARAM_CHOICES("field"),
};
