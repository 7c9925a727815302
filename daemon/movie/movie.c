/* A zoom or a tour, in each of its formats. */
#include "movie/movie.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "movie/ffmpeg.h"
#include "movie/pipeline.h"
#include "movie/resample.h"
#include "movie/y4m.h"
#include "render/image_file.h"
#include "render/report.h"

#define MP4_LEAST_FRAME_BYTES 10
#define SMALL_BUFFERS_BYTES (MIB / 2) /* the palette, the keys, the probes and the sink's */

struct movie {
    const char *range, *last_quantiles;
    double crf;
    enum movie_format format;
    struct encoding encoding;

    const struct call *call;
    struct pipeline pipeline;
    struct result_info info;
};

#define MOVIE(name) offsetof(struct movie, name)

const char *const movie_formats[] = { "y4m", "mp4", EACH_PICTURE_ENCODER(ENCODER_NAME) NULL };
static const char *const content_types[] = { "video/x-yuv4mpeg", "video/mp4",
                                             EACH_PICTURE_ENCODER(ENCODER_CONTENT_TYPE) NULL };

const struct param movie_params[] = {
    { "last-cycle", PARAM_REAL, MOVIE(pipeline.interpolation.last_cycle), "auto", 1e-12, 1e30,
      .automatic = true, .help = "With cycle=auto, the last frame's cycle; the others lead to it" },
    { "last-quantiles", PARAM_TEXT, MOVIE(last_quantiles), "auto",
      .help = "With automatic quantiles, those of the last frame; the others lead to them" },
    { "resample", PARAM_SWITCH, MOVIE(pipeline.resample), "off",
      .help =
          "Iterate each octave of a zoom once, and filter the frames from that: quick and calm" },
    { "frames", PARAM_TEXT, MOVIE(range),
      .help = "FIRST-LAST, from 0: only these frames, exactly as they are in the whole movie" },
    { "format", PARAM_CHOICE, MOVIE(format), "y4m", .choices = movie_formats,
      .help = "Raw 4:2:0 video; H.264 by ffmpeg; or a file a frame, with -o f%05d.png" },
    { "crf", PARAM_REAL, MOVIE(crf), "18", 0, 51,
      .help = "Quality of an mp4: lower is better and larger" },
    { 0 },
};

/* ---- Parameters ---- */

/* NULL unless the text starts with a digit. */
static const char *read_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' ? end : NULL;
}

static bool parse_range(struct pipeline *pipeline, const char *text, struct error *error)
{
    uint64_t final = pipeline->last = pipeline->path.frames - 1;
    if (!text)
        return true;
    const char *end = read_number(text, &pipeline->first);
    pipeline->last = pipeline->first;
    if (end && *end == '-')
        end = read_number(end + 1, &pipeline->last);
    return (end && !*end && pipeline->first <= pipeline->last && pipeline->last <= final) ||
           fail(error, STATUS_INVALID,
                "frames must be FIRST-LAST, in order and within 0-%" PRIu64 "; not '%.64s'", final,
                text);
}

/* Frames blend the quantiles of two probes, so the probes take as many as the last frame has. */
static bool parse_last_quantiles(struct pipeline *pipeline, const char *text, struct error *error)
{
    struct quantiles *last = &pipeline->interpolation.last_quantiles;
    struct style *style = &pipeline->path.named.style;
    if (!quantiles_parse(last, "last-quantiles", text, error))
        return false;
    if (strcmp(text, "auto") != 0 && look_needs_quantiles(style))
        style->look.quantiles.count = last->count;
    return true;
}

/* Sets info.size to the result's size, or the least it can be. */
static bool check_size(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->pipeline.path.named.crop;
    uint64_t count = movie->pipeline.last - movie->pipeline.first + 1;
    uint64_t limit = movie->call->limits->max_result;
    bool is_y4m = movie->format == FORMAT_Y4M;
    uint64_t head = is_y4m ? y4m_head(crop->width, crop->height, movie->pipeline.path.fps).size : 0;
    uint64_t each = is_y4m ? y4m_frame_bytes(crop->width, crop->height) : MP4_LEAST_FRAME_BYTES;
    if (limit < head || count > (limit - head) / each)
        return fail(error, STATUS_LIMIT,
                    "%" PRIu64 " frames take %s%.4g bytes; max-result is %" PRIu64, count,
                    is_y4m ? "" : "over ", (double)count * (double)each, limit);
    movie->info.size = head + count * each;
    return true;
}

static bool check_format(const struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->pipeline.path.named.crop;
    const struct sink *sink = movie->call->sink;
    if (movie->format < FORMAT_FRAMES && movie->encoding.bits != BITS_8)
        return fail(error, STATUS_INVALID, "bits=16 is for format=png");
    if (movie->format == FORMAT_MP4)
        return ffmpeg_check(crop->width, crop->height, error);
    if (args_find(movie->call->args, "crf"))
        return fail(error, STATUS_INVALID, "crf is for format=mp4");
    return movie->format == FORMAT_Y4M || movie->pipeline.first == movie->pipeline.last ||
           (sink && sink->next_file) ||
           fail(error, STATUS_INVALID,
                "format=%s holds one frame: choose it with frames=, or number the files on the "
                "command line, as in -o f%%05d.%s",
                movie_formats[movie->format], movie_formats[movie->format]);
}

static bool check_frames(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->pipeline.path.named.crop;
    return encoding_check(&movie->encoding, crop->width, crop->height, &movie->info.size, error);
}

static struct strip_format format_of_frames(const struct movie *movie)
{
    const struct encoding *encoding = &movie->encoding;
    return movie->format >= FORMAT_FRAMES ? encoding->encoder->strip_format(encoding)
                                          : (struct strip_format){ PRODUCT_RGBX, PACKING_YUV };
}

/* An encoder and strips keep their memory throughout, so they must fit together with the frames. */
static bool check_room(const struct movie *movie, struct error *error)
{
    const struct pipeline *pipeline = &movie->pipeline;
    const struct region *crop = &pipeline->path.named.crop;
    struct scheduler *scheduler = movie->call->task->scheduler;
    uint64_t pixels = (uint64_t)crop->width * crop->height;
    uint64_t bytes =
        SMALL_BUFFERS_BYTES + (movie->format == FORMAT_MP4 ? ffmpeg_memory(pixels) : 0);
    if (pipeline->resample)
        return memory_check(
            bytes + resample_memory(&pipeline->path, format_of_frames(movie).product, 1),
            "a movie of this size with resample=on", error);
    /* Those that the pipeline has open, and one for the chroma that waits. */
    uint64_t frames = (scheduler ? scheduler_report(scheduler).devices : 1) + 3;
    return movie->format != FORMAT_MP4 ||
           memory_check(bytes + frames * pixels * 3 / 2, "an mp4 of this size", error);
}

/* Needs pipeline_free only if it succeeds. */
static bool parse(struct movie *movie, const struct call *call, struct error *error)
{
    *movie = (struct movie){ .call = call };
    struct pipeline *pipeline = &movie->pipeline;
    if (!params_parse(movie_params, call->args, movie, error) ||
        !encoding_parse(&movie->encoding, movie_formats[MAX(movie->format, FORMAT_FRAMES)],
                        call->args, error) ||
        !path_parse(&pipeline->path, call, error))
        return false;
    if (parse_range(pipeline, movie->range, error) &&
        parse_last_quantiles(pipeline, movie->last_quantiles, error) &&
        (movie->format >= FORMAT_FRAMES ? check_frames : check_size)(movie, error) &&
        check_format(movie, error) &&
        (!pipeline->resample || resample_check(&pipeline->path, format_of_frames(movie).product,
                                               call->task->scheduler, error)) &&
        check_room(movie, error))
        return true;
    pipeline_free(pipeline);
    return false;
}

static bool movie_check(const struct call *call, uint64_t *result_bytes, struct error *error)
{
    struct movie movie;
    if (!parse(&movie, call, error))
        return false;
    *result_bytes = movie.info.size;
    pipeline_free(&movie.pipeline);
    return true;
}

/* ---- Formats ---- */

static bool put_y4m_frame(void *sink, struct frame *frame, struct error *error)
{
    return y4m_put_frame(sink, &frame->strips, frame->run, error);
}

static bool write_y4m(struct movie *movie, struct sink *sink, struct error *error)
{
    const struct region *crop = &movie->pipeline.path.named.crop;
    struct y4m_head head = y4m_head(crop->width, crop->height, movie->pipeline.path.fps);
    movie->info.content_type = content_types[FORMAT_Y4M];
    movie->info.extension = "y4m";
    return sink->begin(sink, &movie->info, error) &&
           sink_put_bytes(sink, head.text, head.size, error) &&
           pipeline_run(&movie->pipeline, format_of_frames(movie), movie->call->task, put_y4m_frame,
                        sink, error);
}

static bool write_mp4(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->pipeline.path.named.crop;
    uint64_t pixels = (uint64_t)crop->width * crop->height;
    struct ffmpeg ffmpeg = ffmpeg_sink(movie->call, pixels, movie->crf);
    return ffmpeg_close(&ffmpeg, write_y4m(movie, &ffmpeg.sink, error), error);
}

static bool put_frame_file(void *context, struct frame *frame, struct error *error)
{
    const struct movie *movie = context;
    struct sink *sink = movie->call->sink;
    return (!sink->next_file || sink->next_file(sink, frame->number, error)) &&
           path_describe(&movie->pipeline.path, &frame->picture, movie->call->task, error) &&
           image_file_put(movie->call, &frame->picture, &movie->encoding, NAN, frame->run, error);
}

static bool write_movie(struct movie *movie, struct error *error)
{
    if (movie->format >= FORMAT_FRAMES)
        return pipeline_run(&movie->pipeline, format_of_frames(movie), movie->call->task,
                            put_frame_file, movie, error);
    const struct path *path = &movie->pipeline.path;
    struct picture last = path->named;
    if (path->keyframes)
        last.view = path->keys.each[path->keys.count - 1].view;
    report_headers(&movie->info, &last, NAN);
    return movie->format == FORMAT_MP4 ? write_mp4(movie, error)
                                       : write_y4m(movie, movie->call->sink, error);
}

static bool movie_run(const struct call *call, struct error *error)
{
    struct movie movie;
    if (!parse(&movie, call, error))
        return false;
    bool done = pipeline_prepare(&movie.pipeline, call, error) && write_movie(&movie, error);
    pipeline_free(&movie.pipeline);
    return done;
}

const struct operation movie_operation = {
    .name = "movie",
    .summary = "Zoom into the view that render's parameters name, or tour several",
    .params = PARAM_TABLES(path_params, movie_params, view_params, style_params, look_params,
                           picture_params, encoding_params),
    .body_param = "location",
    .content_types = content_types,
    .headers = report_header_names,
    .check = movie_check,
    .run = movie_run,
};
