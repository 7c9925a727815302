#include "render/image_file.h"

#include <stdlib.h>

#include "render/place.h"
#include "render/report.h"

struct strips image_file_strips(const struct picture *picture, struct strip_format format)
{
    struct strips strips = { picture_scene(picture, format.product), picture->crop,
                             format.packing };
    strips.region.by_columns = format.by_columns;
    if (product_has_colour(format.product))
        strips.look = look_of(picture, format.product);
    return strips;
}

bool image_file_put(const struct call *call, const struct picture *picture,
                    const struct encoding *encoding, double median, struct run *run,
                    struct error *error)
{
    char *query = report_query(picture, encoding->bits == BITS_16);
    if (!query)
        return fail_no_memory(error);
    struct image image = { encoding,
                           picture->crop.width,
                           picture->crop.height,
                           picture_highest_count(picture, PRODUCT_CHANNELS),
                           query,
                           run,
                           call->task,
                           call->sink };
    report_headers(&image.info, picture, median);
    bool wants_locations = encoding->encoder->holds_locations && !picture->view.is_julia;
    bool done =
        (!wants_locations || ((image.kfr = place_file(location_write_kfr, picture, query, error)) &&
                              (image.f3 = place_file(location_write_f3, picture, query, error)))) &&
        encoding->encoder->write(&image, error);
    blob_release(image.kfr);
    blob_release(image.f3);
    free(query);
    return done;
}
