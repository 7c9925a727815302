#include "render/render.h"
#include "formula/typed.h"

#include <stdlib.h>

#include "render/passes.h"
#include "render/place.h"
#include "render/report.h"
#include "render/resolve.h"

#define PROBE_SHARE 0.1 /* of the progress bar */

struct render {
    struct picture picture;
    struct encoding encoding;
    uint64_t least_bytes;
};

/* Needs picture_free only if it succeeds. */
static bool parse(struct render *render, const struct call *call, struct error *error)
{
    struct picture *picture = &render->picture;
    if (!encoding_parse(&render->encoding, NULL, call->args, error) ||
        !picture_parse(picture, call->args, call->limits, error))
        return false;
    if (encoding_inherit(&render->encoding, &picture->args, error) &&
        encoding_check(&render->encoding, picture->crop.width, picture->crop.height,
                       picture->style.look.is_transparent, &render->least_bytes, error))
        return true;
    picture_free(picture);
    return false;
}

static bool render_check(const struct call *call, uint64_t *result_bytes, struct error *error)
{
    struct render render;
    if (!parse(&render, call, error))
        return false;
    *result_bytes = render.least_bytes;
    picture_free(&render.picture);
    return true;
}

bool render_write(const struct call *call, const struct picture *picture,
                  const struct encoding *encoding, struct run *run, struct error *error)
{
    struct image image = { .encoding = encoding,
                           .width = picture->crop.width,
                           .height = picture->crop.height,
                           .iterations = passes_highest_count(picture, PRODUCT_CHANNELS),
                           .has_alpha = picture->style.look.is_transparent,
                           .run = run,
                           .task = call->task,
                           .sink = call->sink };
    report_headers(&image.info, picture);
    struct args args = { 0 };
    char *query = NULL;
    bool wants_locations = encoding->encoder->holds_locations && !picture->view.is_julia &&
                           !formula_needs_typing(picture->view.typed);
    bool done =
        picture_describe(&args, picture, call->task, error) &&
        (encoding->bits != BITS_16 || args_add(&args, "bits", "16", error)) &&
        (image.query = query = report_query(picture, &args, error)) &&
        (!wants_locations || ((image.kfr = place_file(location_write_kfr, picture, &args, error)) &&
                              (image.f3 = place_file(location_write_f3, picture, &args, error))));
    args_free(&args);
    done = done && encoding->encoder->write(&image, error);
    blob_release(image.kfr);
    blob_release(image.f3);
    free(query);
    return done;
}

bool render_picture(struct picture *picture, const struct encoding *encoding,
                    const struct call *call, struct error *error)
{
    struct strip_format format = encoding_strips(encoding);
    if (!product_has_colour(format.product))
        picture->style.samples = 1;
    task_stage(call->task, PROBE_SHARE);
    struct run *run = picture_start(picture, format, call->task, error);
    if (!run)
        return false;
    task_stage(call->task, 1);
    bool done = render_write(call, picture, encoding, run, error);
    run_close(run);
    return done;
}

static bool render_run(const struct call *call, struct error *error)
{
    struct render render;
    if (!parse(&render, call, error))
        return false;
    bool done = render_picture(&render.picture, &render.encoding, call, error);
    picture_free(&render.picture);
    return done;
}

const struct operation render_operation = {
    .name = "render",
    .summary = "Draw a place in the Mandelbrot set, or in a Julia set, at any depth",
    .params = PARAM_TABLES(view_params, style_params, look_params, picture_params, format_params,
                           encoding_params),
    .body_param = "location",
    .content_types = encoding_content_types,
    .headers = report_header_names,
    .check = render_check,
    .run = render_run,
};
