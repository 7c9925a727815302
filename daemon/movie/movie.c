/* A zoom or a tour, in each of its formats. */
#include "movie/movie.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/version.h"
#include "formats/image/mp4_boxes.h"
#include "movie/pipeline.h"
#include "movie/resample.h"
#include "movie/video.h"
#include "render/render.h"
#include "render/report.h"
#include "render/resolve.h"

#define MP4_LEAST_FRAME_BYTES 10
#define SMALL_BUFFERS_BYTES (MIB / 2) /* the palette, the keys, the probes and the sink's */

struct movie {
    const char *range, *last_quantiles;
    enum movie_format format;
    enum { DEPTH_8, DEPTH_10, DEPTH_16 } depth;
    struct encoding encoding;
    struct compression compression;

    const struct call *call;
    struct pipeline pipeline;
    struct y4m_head head; /* unless it is a file a frame */
    struct video video;
    struct result_info info;
};

#define MOVIE(name) offsetof(struct movie, name)

const char *const movie_formats[] = { "y4m", "mp4", "mov",
                                      EACH_PICTURE_ENCODER(ENCODER_NAME) NULL };
static const char *const content_types[] = { "video/x-yuv4mpeg", "video/mp4", "video/quicktime",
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
      .help = "Raw 4:2:0 video; compressed by ffmpeg; or a file a frame, with -o f%05d.png" },
    { "bits", PARAM_CHOICE, MOVIE(depth), "8", .choices = PARAM_CHOICES("8", "10", "16"),
      .help = "Of each level: 10 is for y4m and mp4, and 16 for PNG; a mov always has 10" },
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

static bool is_compressed(const struct movie *movie)
{
    return movie->format == FORMAT_MP4 || movie->format == FORMAT_MOV;
}

/* A video's `bits` are its own affair, and no picture encoder's. */
static bool parse_encoding(struct movie *movie, struct error *error)
{
    bool is_video = movie->format < FORMAT_FRAMES;
    if (movie->depth == (is_video ? DEPTH_16 : DEPTH_10))
        return fail(error, STATUS_INVALID,
                    is_video ? "bits=16 is for format=png"
                             : "bits=10 is for format=y4m, mp4 or mov");
    if (movie->format == FORMAT_MOV && movie->depth == DEPTH_8 &&
        args_find(movie->call->args, "bits"))
        return fail(error, STATUS_INVALID, "format=mov always has bits=10");
    struct args args = { 0 };
    bool done = args_add_all(&args, movie->call->args, error);
    if (is_video)
        args_remove(&args, "bits");
    done = done && encoding_parse(&movie->encoding,
                                  movie_formats[MAX(movie->format, FORMAT_FRAMES)], &args, error);
    args_free(&args);
    return done;
}

/* Sets the head, and info.size to the result's size, or the least it can be. */
static bool check_size(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->pipeline.path.named.crop;
    uint64_t count = movie->pipeline.last - movie->pipeline.first + 1;
    uint64_t limit = movie->call->limits->max_result;
    bool is_y4m = movie->format == FORMAT_Y4M;
    enum yuv_kind kind = movie->depth == DEPTH_10 ? YUV_420_10 : YUV_420;
    movie->head =
        y4m_head(crop->width, crop->height, movie->format == FORMAT_MOV ? YUV_422_10 : kind,
                 movie->pipeline.path.rate);
    uint64_t head = is_y4m ? movie->head.size : 0;
    uint64_t each = is_y4m ? movie->head.frame_bytes : MP4_LEAST_FRAME_BYTES;
    if (limit < head || count > (limit - head) / each)
        return fail(error, STATUS_LIMIT,
                    "%" PRIu64 " frames take %s%.4g bytes; max-result is %" PRIu64, count,
                    is_y4m ? "" : "over ", (double)count * (double)each, limit);
    movie->info.size = head + count * each;
    return true;
}

static bool check_format(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->pipeline.path.named.crop;
    const struct sink *sink = movie->call->sink;
    if (movie->format < FORMAT_FRAMES && movie->pipeline.path.named.style.look.is_transparent)
        return encoding_refuse_alpha(movie_formats[movie->format], error);
    if (is_compressed(movie))
        return compression_parse(&movie->compression, movie_formats[movie->format],
                                 movie->call->args, crop->width, crop->height, error);
    if (!compression_refuse(movie->call->args, error))
        return false;
    return movie->format == FORMAT_Y4M || movie->pipeline.first == movie->pipeline.last ||
           (sink && sink->next_file) ||
           fail(error, STATUS_INVALID,
                "format=%s holds one frame: choose it with frames=, or number the files on the "
                "command line, as in -o f%%05d.%s",
                movie_formats[movie->format], movie_formats[movie->format]);
}

static bool check_frames(struct movie *movie, struct error *error)
{
    const struct picture *named = &movie->pipeline.path.named;
    return encoding_check(&movie->encoding, named->crop.width, named->crop.height,
                          named->style.look.is_transparent, &movie->info.size, error);
}

static struct strip_format format_of_frames(const struct movie *movie)
{
    if (movie->format >= FORMAT_FRAMES)
        return encoding_strips(&movie->encoding);
    return (struct strip_format){ movie->head.kind == YUV_420 ? PRODUCT_RGBX : PRODUCT_RGBX16,
                                  movie->head.kind == YUV_422_10 ? PACKING_YUV422 : PACKING_YUV };
}

/* What the strips and the open frames take, with one more frame for the chroma that waits. */
static uint64_t drawing_memory(const struct movie *movie)
{
    const struct pipeline *pipeline = &movie->pipeline;
    struct scheduler *scheduler = movie->call->task->scheduler;
    uint64_t frames = (scheduler ? scheduler_report(scheduler).devices : 1) + 3;
    return SMALL_BUFFERS_BYTES +
           (pipeline->resample
                ? resample_memory(&pipeline->path, format_of_frames(movie).product, 1)
                : frames * movie->head.frame_bytes);
}

/* An encoder and strips keep their memory throughout, so they must fit together with the frames. */
static bool check_room(const struct movie *movie, struct error *error)
{
    uint64_t bytes = drawing_memory(movie);
    if (is_compressed(movie))
        bytes += video_least_memory(&movie->compression, &movie->head);
    if (movie->pipeline.resample)
        return memory_check(bytes, "a movie of this size with resample=on", error);
    return !is_compressed(movie) || memory_check(bytes, "a compressed movie of this size", error);
}

/* Needs pipeline_free only if it succeeds. */
static bool parse(struct movie *movie, const struct call *call, struct error *error)
{
    *movie = (struct movie){ .call = call };
    struct pipeline *pipeline = &movie->pipeline;
    if (!params_parse(movie_params, call->args, movie, error) || !parse_encoding(movie, error) ||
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

/* ---- Resuming ---- */

/* Of all that decides the result. The order of the args does not. */
static uint64_t identity_of(const struct movie *movie)
{
    const struct call *call = movie->call;
    uint64_t seed = hash_text(call->limits->max_iterations, MANDELD_VERSION);
    uint64_t sum = seed + movie->video.track_format;
    for (const struct arg *arg = call->args->items; arg < call->args->items + call->args->count;
         arg++) {
        uint64_t hash = hash_text(seed, arg->name);
        sum += arg->text ? hash_text(hash, arg->text)
                         : hash_bytes(hash, arg->file->data, arg->file->size);
    }
    return sum;
}

static bool resume(struct movie *movie, struct mark *kept, struct error *error)
{
    struct sink *sink = movie->call->sink;
    *kept = (struct mark){ identity_of(movie), .next = movie->pipeline.first };
    bool done = !sink->resume || sink->resume(sink, kept, error);
    movie->pipeline.kept = kept->next - movie->pipeline.first;
    return done;
}

/* ---- Formats ---- */

static bool draw(struct movie *movie, bool (*put)(void *, struct frame *, struct error *),
                 void *context, struct error *error)
{
    return pipeline_run(&movie->pipeline, format_of_frames(movie), movie->call->task, put, context,
                        error);
}

/* The video's sink makes its own marks, at the end of each segment. */
static bool put_y4m_frame(void *sink, struct frame *frame, struct error *error)
{
    return y4m_put_frame(sink, &frame->strips, frame->run, error) &&
           sink_mark(sink, frame->number + 1, error);
}

/* The query that renders the last frame, and on a second line the movie's own parameters. */
static char *comment_on(const struct movie *movie, const struct picture *last, struct error *error)
{
    struct args described = { 0 };
    char *query = NULL, *text = NULL;
    if (picture_describe(&described, last, movie->call->task, error))
        query = report_query(last, &described, error);
    args_free(&described);
    if (!query)
        return NULL;
    size_t size;
    FILE *comment = open_memstream(&text, &size);
    bool failed = !comment || fprintf(comment, MP4_QUERY_LABEL "%s", query) < 0;
    const struct args *args = movie->call->args;
    char separator = '\n';
    for (const struct arg *arg = args->items; !failed && arg < args->items + args->count; arg++)
        if (params_find(PARAM_TABLES(path_params, movie_params, compression_params), arg->name) &&
            strcmp(arg->name, "keyframes") != 0 && strcmp(arg->name, "frames") != 0) {
            failed = fprintf(comment, "%c%s=%s", separator, arg->name, arg->text) < 0;
            separator = '&';
        }
    free(query);
    if (comment && fclose(comment) == 0 && !failed)
        return text;
    free(text);
    (void)fail_no_memory(error);
    return NULL;
}

static bool write_compressed(struct movie *movie, struct picture *last, struct mark kept,
                             struct error *error)
{
    const struct pipeline *pipeline = &movie->pipeline;
    char *comment = NULL;
    struct video_extent extent = { pipeline->first, kept, pipeline->last + 1 - kept.next,
                                   drawing_memory(movie) };
    bool done = picture_resolve(last, RESOLVE_PRECISION, movie->call->task, error) &&
                (comment = comment_on(movie, last, error)) &&
                video_start(&movie->video, comment, extent, error) &&
                draw(movie, put_y4m_frame, &movie->video.sink, error) &&
                video_finish(&movie->video, error);
    free(comment);
    return done;
}

static bool write_y4m(struct movie *movie, struct mark kept, struct error *error)
{
    struct sink *sink = movie->call->sink;
    return (kept.bytes || sink_put_bytes(sink, movie->head.text, movie->head.size, error)) &&
           draw(movie, put_y4m_frame, sink, error);
}

static bool begin_video(struct movie *movie, struct error *error)
{
    const struct path *path = &movie->pipeline.path;
    struct picture named = path->named, last = named;
    last.view = path->keys.each[path->keys.count - 1].view;
    named.style.precision = picture_precision(&last);
    report_headers(&movie->info, &named);
    movie->info.content_type = content_types[movie->format];
    movie->info.extension = movie_formats[movie->format];
    if (is_compressed(movie))
        movie->info.size = RESULT_SIZE_UNKNOWN;
    return movie->call->sink->begin(movie->call->sink, &movie->info, error);
}

static bool write_video(struct movie *movie, struct error *error)
{
    const struct pipeline *pipeline = &movie->pipeline;
    struct mark kept;
    if (!resume(movie, &kept, error) || !begin_video(movie, error))
        return false;
    if (!is_compressed(movie))
        return write_y4m(movie, kept, error);
    struct picture last;
    path_picture(&pipeline->path, 1, &last);
    interpolation_apply(&pipeline->interpolation, 1, &last);
    bool done = write_compressed(movie, &last, kept, error);
    view_free(&last.view);
    return done;
}

static bool put_frame_file(void *context, struct frame *frame, struct error *error)
{
    const struct movie *movie = context;
    struct sink *sink = movie->call->sink;
    return (!sink->next_file || sink->next_file(sink, frame->number, error)) &&
           render_write(movie->call, &frame->picture, &movie->encoding, frame->run, error) &&
           (!sink->next_file || sink_mark(sink, frame->number + 1, error));
}

static bool write_frames(struct movie *movie, struct error *error)
{
    struct sink *sink = movie->call->sink;
    struct mark kept;
    return (!sink->next_file ||
            (sink->next_file(sink, movie->pipeline.first, error) && resume(movie, &kept, error))) &&
           draw(movie, put_frame_file, movie, error);
}

static bool movie_run(const struct call *call, struct error *error)
{
    struct movie movie;
    if (!parse(&movie, call, error))
        return false;
    bool done = (!is_compressed(&movie) ||
                 video_open(&movie.video, call, &movie.compression, &movie.head, error)) &&
                pipeline_prepare(&movie.pipeline, call, error) &&
                (movie.format >= FORMAT_FRAMES ? write_frames : write_video)(&movie, error);
    video_close(&movie.video);
    pipeline_free(&movie.pipeline);
    return done;
}

const struct operation movie_operation = {
    .name = "movie",
    .summary = "Zoom into the view that render's parameters name, or tour several",
    .params = PARAM_TABLES(path_params, movie_params, compression_params, view_params, style_params,
                           look_params, picture_params, encoding_params),
    .body_param = "location",
    .content_types = content_types,
    .headers = report_header_names,
    .check = movie_check,
    .run = movie_run,
};
