#include <string.h>

#include "cli/output.h"
#include "cli/progress.h"
#include "movie/ffmpeg.h"
#include "movie/movie.h"
#include "parts/joiners.h"
#include "parts/parts.h"
#include "parts/request.h"

struct join {
    const char *parts, *output, *crf;

    struct call call;
    enum movie_format format; /* FORMAT_FRAMES for a poster */
    struct poster poster;
    struct clip first_clip;
    struct ffmpeg ffmpeg;
};

static const struct param join_params[] = {
    { "parts", PARAM_TEXT, offsetof(struct join, parts), .required = true,
      .help = "The PNG, JPEG or EXR strips, or the y4m files, in order, with commas between them" },
    { "output", PARAM_TEXT, offsetof(struct join, output), .required = true,
      .help = "Or -o: the picture, .y4m or .mp4 to write, or - for standard output" },
    { "crf", PARAM_TEXT, offsetof(struct join, crf), .help = "As in movie" },
    { 0 },
};

/* NULL unless its extension is that of a format. */
static const char *output_format(const struct join *join)
{
    const char *dot = strrchr(join->output, '.');
    const char *const *format = movie_formats;
    const char *extension = !dot ? "" : strcasecmp(dot, ".jpg") == 0 ? "jpeg" : dot + 1;
    while (*format && strcasecmp(*format, extension) != 0)
        format++;
    return *format;
}

static bool output_is(const struct join *join, const char *format)
{
    return output_format(join) && strcmp(output_format(join), format) == 0;
}

static bool open_ffmpeg(struct join *join, struct error *error)
{
    const struct clip *clip = &join->first_clip;
    double crf;
    if (!parts_movie_number("crf", join->call.args, &crf, error) ||
        !ffmpeg_check(clip->width, clip->height, error))
        return false;
    join->ffmpeg = ffmpeg_sink(&join->call, (uint64_t)clip->width * clip->height, crf);
    join->format = FORMAT_MP4;
    return true;
}

static bool choose_format(struct join *join, const struct blob *first, struct error *error)
{
    const char *asked = output_format(join), *strips = poster_extension(first);
    join->format = strips ? FORMAT_FRAMES : FORMAT_Y4M;
    if (strips)
        return !asked || output_is(join, strips) ||
               fail(error, STATUS_INVALID, "such strips join into a .%s, not a .%s", strips, asked);
    if (asked && !output_is(join, "y4m") && !output_is(join, "mp4"))
        return fail(error, STATUS_INVALID, "it is not a PNG, a JPEG or an EXR");
    return clip_parse(&join->first_clip, first, error) &&
           (!output_is(join, "mp4") || open_ffmpeg(join, error));
}

static bool add_part(struct join *join, const char *path, bool is_first, bool is_last,
                     struct error *error)
{
    const struct call *call = &join->call;
    struct blob *part = blob_from_path(path, error);
    if (!part)
        return false;
    bool done = !is_first || choose_format(join, part, error);
    struct sink *sink = join->format == FORMAT_MP4 ? &join->ffmpeg.sink : call->sink;
    done = done && (join->format == FORMAT_FRAMES
                        ? poster_add(&join->poster, part, is_last, sink, error)
                        : clip_add(&join->first_clip, part, is_first, call->task, sink, error));
    blob_release(part);
    if (!done && error->status == STATUS_INVALID)
        error_prefix(error, "%s: ", path);
    return done;
}

static bool add_parts(struct join *join, struct error *error)
{
    for (const char *name = join->parts, *end = NULL; !end || *end; name = end + 1) {
        char path[PATH_MAX];
        end = strchrnul(name, ',');
        snprintf(path, sizeof path, "%.*s", (int)(end - name), name);
        if (!task_check(join->call.task, error) ||
            !add_part(join, path, name == join->parts, !*end, error))
            return false;
        task_advance(join->call.task, (double)(end - join->parts) / (double)strlen(join->parts));
    }
    return true;
}

static bool run(const struct args *args, struct error *error)
{
    struct join join = { 0 };
    if (!params_parse(join_params, args, &join, error))
        return false;
    if (join.crf && !output_is(&join, "mp4"))
        return fail(error, STATUS_INVALID, "crf is for an .mp4");

    struct task task;
    struct progress progress;
    struct output_file file = output_file(join.output);
    join.call = (struct call){ args, &parts_limits, &task, &file.sink };
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    task_stage(&task, 1);
    progress_start(&progress, &task);
    bool done = add_parts(&join, error);
    if (join.format == FORMAT_MP4)
        done = ffmpeg_close(&join.ffmpeg, done, error);
    progress_stop(&progress);
    poster_free(&join.poster);
    return output_file_close(&file, done, error);
}

const struct command join_command = {
    .name = "join",
    .summary = "Join the parts of a poster or a movie, without recompressing them",
    .params = PARAM_TABLES(join_params),
    .run = run,
};
