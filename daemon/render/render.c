/* One image, in each of its formats. */
#include "render/render.h"

#include "formats/npy.h"
#include "render/auto.h"
#include "render/png_file.h"
#include "render/report.h"

#define PROBE_SHARE 0.1 /* of the progress bar */
#define ORBIT_SHARE 0.2

struct encoding {
    enum { FORMAT_PNG, FORMAT_NPY, FORMAT_DAT } format;
    enum { FIELD_COUNT, FIELD_SMOOTH, FIELD_DISTANCE } field;
    struct png_options png;
};

#define ENCODING(name) offsetof(struct encoding, name)

static const struct param encoding_params[] = {
    { "format", PARAM_CHOICE, ENCODING(format), "png",
      .choices = PARAM_CHOICES("png", "npy", "dat"),
      .help = "A picture, an array of one field, or raw RGB column by column" },
    { "field", PARAM_CHOICE, ENCODING(field), "count",
      .choices = PARAM_CHOICES("count", "smooth", "distance"),
      .help = "What an npy array holds for each pixel's centre" },
    { 0 },
};

struct render {
    const struct call *call;
    struct picture picture;
    struct encoding encoding;
    struct result_info info;
    struct strips strips;
    struct plan plan;
};

static bool write_png(struct render *render, struct error *error)
{
    const struct call *call = render->call;
    render->info.size = RESULT_SIZE_UNKNOWN;
    struct run *run = NULL;
    bool done =
        call->sink->begin(call->sink, &render->info, error) &&
        (run = run_open(call->task, &render->plan, error)) &&
        png_file_put(call, &render->picture, &render->encoding.png, &render->strips, run, error);
    run_close(run);
    return done;
}

/* Begins a result whose pixels follow this head, which it takes over. */
static bool begin_raw(struct render *render, struct blob *head, struct error *error)
{
    struct sink *sink = render->call->sink;
    if (!head)
        return false;
    render->info.size += head->size;
    if (sink->begin(sink, &render->info, error))
        return sink_put(sink, head, error);
    blob_release(head);
    return false;
}

static bool write_npy(struct render *render, struct error *error)
{
    const struct region *crop = &render->picture.crop;
    const char *type = render->encoding.field == FIELD_COUNT ? "'<u8'" : "'<f8'";
    return begin_raw(render, npy_header(type, 2, (uint64_t[]){ crop->height, crop->width }, error),
                     error) &&
           sink_put_plan(render->call->sink, render->call->task, &render->plan, error);
}

static bool take_dat_strip(void *sink, struct output strip, struct error *error)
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

static bool write_dat(struct render *render, struct error *error)
{
    const struct region *crop = &render->picture.crop;
    char head[32];
    int length = snprintf(head, sizeof head, "%u\n%u\n", crop->width, crop->height);
    return begin_raw(render, blob_copy(head, length, error), error) &&
           run_each(render->call->task, &render->plan, take_dat_strip, render->call->sink, error);
}

static const struct {
    const char *content_type, *extension;
    uint64_t pixel_bytes; /* 0 if compressed */
    bool (*write)(struct render *, struct error *);
} formats[] = {
    [FORMAT_PNG] = { "image/png", "png", 0, write_png },
    [FORMAT_NPY] = { "application/octet-stream", "npy", 8, write_npy },
    [FORMAT_DAT] = { "application/octet-stream", "dat", 3, write_dat },
};

/* Needs picture_free only if it succeeds. */
static bool parse(struct render *render, const struct call *call, struct error *error)
{
    *render = (struct render){ call };
    struct encoding *encoding = &render->encoding;
    if (!params_parse(encoding_params, call->args, encoding, error) ||
        !params_parse(png_params, call->args, &encoding->png, error))
        return false;
    if (encoding->field != FIELD_COUNT && encoding->format != FORMAT_NPY)
        return fail(error, STATUS_INVALID, "field is for arrays; add format=npy");
    if (!picture_parse(&render->picture, call->args, call->limits, error))
        return false;
    if (encoding->format == FORMAT_NPY)
        render->picture.style.samples = 1;
    const struct region *crop = &render->picture.crop;
    render->info = (struct result_info){
        formats[encoding->format].content_type,
        formats[encoding->format].extension,
        formats[encoding->format].pixel_bytes * crop->width * crop->height,
    };
    return true;
}

static bool render_check(const struct call *call, uint64_t *result_bytes, struct error *error)
{
    struct render render;
    if (!parse(&render, call, error))
        return false;
    *result_bytes = render.info.size;
    picture_free(&render.picture);
    return true;
}

static bool prepare(struct render *render, struct error *error)
{
    static const enum product products[] = { PRODUCT_COUNT, PRODUCT_SMOOTH, PRODUCT_DISTANCE };
    struct picture *picture = &render->picture;
    const struct encoding *encoding = &render->encoding;
    struct task *task = render->call->task;
    double median = NAN;
    bool needs_probe = encoding->format != FORMAT_NPY || !picture->style.iterations;
    task_stage(task, PROBE_SHARE);
    if (needs_probe && !auto_resolve(picture, render->call->limits, task, &median, error))
        return false;
    report_headers(&render->info, picture, median);

    enum product product =
        encoding->format == FORMAT_NPY ? products[encoding->field] : PRODUCT_RGBX;
    render->strips = (struct strips){
        picture_scene(picture, product),
        picture->crop,
        .packing = encoding->format == FORMAT_PNG ? png_packing(&encoding->png) : PACKING_NONE,
    };
    render->strips.region.by_columns = encoding->format == FORMAT_DAT;
    task_stage(task, ORBIT_SHARE);
    return strips_plan(&render->plan, &render->strips, picture, task, error);
}

static bool render_run(const struct call *call, struct error *error)
{
    struct render render;
    if (!parse(&render, call, error))
        return false;
    bool done = prepare(&render, error);
    if (done) {
        task_stage(call->task, 1);
        task_phase(call->task, "render");
        done = formats[render.encoding.format].write(&render, error);
        drawing_release(&render.plan);
    }
    picture_free(&render.picture);
    return done;
}

const struct operation render_operation = {
    .name = "render",
    .summary = "Draw a place in the Mandelbrot set, or in a Julia set, at any depth",
    .params = PARAM_TABLES(view_params, style_params, picture_params, encoding_params, png_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("image/png", "application/octet-stream"),
    .check = render_check,
    .run = render_run,
};
