#include <inttypes.h>

#include "encode/encoder.h"
#include "movie/codec.h"
#include "movie/movie.h"
#include "movie/path.h"
#include "parts/parts.h"
#include "render/picture.h"
#include "render/render.h"

struct split {
    uint64_t parts;
    enum movie_format format; /* those of frames are a poster's */
};

static const struct param split_params[] = {
    { "parts", PARAM_COUNT, offsetof(struct split, parts), NULL, 1, 1e5, .required = true,
      .help = "How many; there are fewer if the work cannot be cut so fine" },
    { "format", PARAM_CHOICE, offsetof(struct split, format), "png", .choices = movie_formats,
      .help = "Of the joined file: a render or a movie" },
    { 0 },
};

/* Cuts only between bands, so that the joined file has the very bytes of an uncut one. */
static bool print_strips(uint64_t parts, const struct args *args, struct error *error)
{
    struct encoding encoding;
    struct picture picture;
    if (!encoding_parse(&encoding, NULL, args, error))
        return false;
    if (is_among("compression", encoding.encoder->options) &&
        encoding.compression != COMPRESSION_FAST)
        return fail(error, STATUS_INVALID, "strips with compression=small cannot be joined");
    if (args_find(args, "crop"))
        return fail(error, STATUS_INVALID, "a crop cannot be split; give its view as bbox");
    if (!picture_parse(&picture, args, &command_limits, error))
        return false;
    uint32_t width = picture.view.width, height = picture.view.height;
    picture_free(&picture);

    uint64_t band_rows = packing_band_rows(encoding_strips(&encoding).packing, width);
    uint64_t bands = divide_up(height, band_rows);
    parts = MIN(parts, bands);
    for (uint64_t part = 0, top = 0, end; part < parts; part++, top = end) {
        end = MIN((part + 1) * bands / parts * band_rows, height);
        printf("crop=0,%" PRIu64 ",%" PRIu32 ",%" PRIu64 "\n", top, width, end - top);
    }
    return true;
}

static bool print_ranges(uint64_t parts, const struct args *args, struct error *error)
{
    struct path path;
    struct task task;
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    if (!path_parse(&path, &(struct call){ args, &command_limits, &task }, error))
        return false;
    uint64_t frames = path.frames;
    path_free(&path);
    parts = MIN(parts, frames);
    for (uint64_t part = 0; part < parts; part++)
        printf("frames=%" PRIu64 "-%" PRIu64 "\n", part * frames / parts,
               (part + 1) * frames / parts - 1);
    return true;
}

/* A mistake shows now, and not on every node after a wait in the queue. */
static bool check(const struct operation *operation, const struct args *args, struct error *error)
{
    struct args request = { 0 };
    bool good = true;
    for (size_t i = 0; good && i < args->count; i++)
        good = args_add_copy(&request, &args->items[i], error);
    args_remove(&request, "parts");
    args_remove(&request, "devices");

    struct task task;
    uint64_t bytes;
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    good = good && operation_check(operation, &(struct call){ &request, &command_limits, &task },
                                   &bytes, error);
    args_free(&request);
    return good;
}

static bool run(const struct args *args, struct error *error)
{
    struct split split;
    if (!params_parse(split_params, args, &split, error))
        return false;
    if (split.format >= FORMAT_FRAMES)
        return check(&render_operation, args, error) && print_strips(split.parts, args, error);
    if (args_find(args, "frames"))
        return fail(error, STATUS_INVALID, "a range of frames cannot be split; leave out frames");
    return check(&movie_operation, args, error) && print_ranges(split.parts, args, error);
}

const struct command split_command = {
    .name = "split",
    .summary = "Print the crop or frames of each part of a poster or a movie",
    .params =
        PARAM_TABLES(split_params, path_params, movie_params, compression_params, view_params,
                     style_params, look_params, picture_params, encoding_params, devices_params),
    .run = run,
};
