/* One number a pixel, as NumPy stores an array. */
#include "formats/matrix/npy.h"

#include "encode/encoder.h"

static struct strip_format strip_format(const struct encoding *encoding)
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
           image_put_strips(image, error);
}

const struct encoder npy_encoder = {
    .pixel_bytes = 8,
    .strip_format = strip_format,
    .write = write_npy,
    .options = PARAM_CHOICES("field"),
};
