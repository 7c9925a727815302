#include <string.h>

#include "cli/output.h"
#include "cli/progress.h"
#include "movie/movie.h"
#include "movie/video.h"
#include "parts/joiners.h"
#include "parts/parts.h"

struct join {
    const char *parts, *output;

    struct call call;
    enum { JOIN_POSTER, JOIN_ENCODED, JOIN_Y4M, JOIN_AND_ENCODE } kind;
    struct poster poster;
    struct encoded encoded;
    struct y4m_head first_clip;
    struct video video;
};

static const struct param join_params[] = {
    { "parts", PARAM_TEXT, offsetof(struct join, parts), .required = true,
      .help =
          "The strips of a poster or the parts of a movie, in order, with commas between them" },
    { "output", PARAM_TEXT, offsetof(struct join, output), .required = true,
      .help = "Or -o: the picture or movie to write, or - for standard output" },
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

static bool start_encoding(struct join *join, struct error *error)
{
    const struct y4m_head *head = &join->first_clip;
    const struct call *call = &join->call;
    struct result_info info = { .extension = output_format(join), .size = RESULT_SIZE_UNKNOWN };
    struct compression compression;
    join->kind = JOIN_AND_ENCODE;
    return compression_parse(&compression, info.extension, call->args, head->width, head->height,
                             error) &&
           video_open(&join->video, call, &compression, head, error) &&
           call->sink->begin(call->sink, &info, error) &&
           video_start(&join->video, "", (struct video_extent){ .frames = UINT64_MAX }, error);
}

static bool choose_kind(struct join *join, const struct blob *first, struct error *error)
{
    const char *asked = output_format(join), *strips = poster_extension(first);
    const char *copied = strips ? strips : encoded_extension(first);
    join->kind = strips ? JOIN_POSTER : copied ? JOIN_ENCODED : JOIN_Y4M;
    if (copied && asked && !output_is(join, copied))
        return fail(error, STATUS_INVALID, "such parts join into a .%s, not a .%s", copied, asked);
    bool encodes = !copied && (output_is(join, "mp4") || output_is(join, "mov"));
    for (const struct param *param = compression_params; !encodes && param->name; param++)
        if (args_find(join->call.args, param->name))
            return fail(error, STATUS_INVALID, "%s is for an .mp4 that is made from y4m",
                        param->name);
    if (copied)
        return true;
    if (asked && !encodes && !output_is(join, "y4m"))
        return fail(error, STATUS_INVALID, "it is not a PNG, a JPEG or an EXR");
    return y4m_read_head(&join->first_clip, first, error) &&
           (!encodes || start_encoding(join, error));
}

static bool add_file(struct join *join, struct blob *part, const char *path, bool is_first,
                     bool is_last, struct error *error)
{
    const struct call *call = &join->call;
    switch (join->kind) {
    case JOIN_POSTER:
        return poster_add(&join->poster, part, is_last, call->sink, error);
    case JOIN_ENCODED:
        return encoded_add(&join->encoded, part, path, error) &&
               (!is_last || encoded_finish(&join->encoded, call->task, call->sink, error));
    case JOIN_Y4M:
        return clip_add(&join->first_clip, part, is_first, call->task, call->sink, error);
    default:
        return clip_add(&join->first_clip, part, false, call->task, &join->video.sink, error) &&
               (!is_last || video_finish(&join->video, error));
    }
}

static bool add_part(struct join *join, const char *path, bool is_first, bool is_last,
                     struct error *error)
{
    struct blob *part = blob_from_path(path, error);
    if (!part)
        return false;
    bool done = (!is_first || choose_kind(join, part, error)) &&
                add_file(join, part, path, is_first, is_last, error);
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

    struct task task;
    struct progress progress;
    struct output_file file = output_file(join.output);
    join.call = (struct call){ args, &command_limits, &task, &file.sink };
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    task_stage(&task, 1);
    progress_start(&progress, &task);
    bool done = add_parts(&join, error);
    video_close(&join.video);
    encoded_free(&join.encoded);
    progress_stop(&progress);
    poster_free(&join.poster);
    return output_file_close(&file, done, error);
}

const struct command join_command = {
    .name = "join",
    .summary = "Join the parts of a poster or a movie, without recompressing them",
    .params = PARAM_TABLES(join_params, compression_params),
    .run = run,
};
