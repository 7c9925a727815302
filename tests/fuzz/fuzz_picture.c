/* A query's decimals, palette and crop, as render reads them. */
#include "render/picture.h"
#include "tests/fuzz/fuzz.h"

static const struct limits limits = { .max_pixels = GIB,
                                      .max_digits = 1000,
                                      .max_iterations = GIB };

static void assert_drawable(const struct picture *picture)
{
    const struct view *view = &picture->view;
    const struct region *crop = &picture->crop;
    assert(mpfr_number_p(view->centre.re) && mpfr_number_p(view->centre.im));
    assert(mpfr_regular_p(view->span_x) && mpfr_regular_p(view->span_y));
    assert(crop->width && (uint64_t)crop->left + crop->width <= view->width);
    assert(crop->height && (uint64_t)crop->top + crop->height <= view->height);
    assert(picture_scene(picture, PRODUCT_RGBX).camera.columns > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct args args = { 0 };
    struct picture picture;
    struct error error = { 0 };
    if (args_add_query(&args, (const char *)data, size, &error) &&
        picture_parse(&picture, &args, &limits, &error)) {
        assert_drawable(&picture);
        picture_free(&picture);
    } else {
        assert_refusal(&error);
    }
    args_free(&args);
    return 0;
}
