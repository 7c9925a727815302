/* A zoom at constant speed, in each of its formats. */
#include "movie/movie.h"

#include <inttypes.h>
#include <stdlib.h>

#include "movie/ffmpeg.h"
#include "movie/reel.h"
#include "movie/y4m.h"
#include "render/image_file.h"
#include "render/report.h"

#define MAX_FRAMES 1e12
#define MP4_LEAST_FRAME_BYTES 10

struct movie {
    const char *from_span, *range;
    double seconds, fps, crf;
    enum { FORMAT_Y4M, FORMAT_MP4, FORMAT_FRAMES /* and on: an encoder's */ } format;
    struct encoding encoding;

    const struct call *call;
    struct reel reel;
    struct result_info info;
};

#define MOVIE(name) offsetof(struct movie, name)

static const char *const formats[] = { "y4m", "mp4", "png", "jpeg", "exr", NULL };

static const struct param movie_params[] = {
    { "from-span", PARAM_TEXT, MOVIE(from_span), "4",
      .help = "The span of the first frame; the other parameters name the last" },
    { "last-cycle", PARAM_REAL, MOVIE(reel.glide.last_cycle), "auto", 1e-12, 1e30,
      .automatic = true, .help = "With cycle=auto, the last frame's cycle; the others lead to it" },
    { "seconds", PARAM_SECONDS, MOVIE(seconds), "10", .help = "Length of the whole movie" },
    { "fps", PARAM_REAL, MOVIE(fps), "30", Y4M_MIN_FPS, 1e6, .help = "Frames a second" },
    { "frames", PARAM_TEXT, MOVIE(range),
      .help = "FIRST-LAST, from 0: only these frames, exactly as they are in the whole movie" },
    { "format", PARAM_CHOICE, MOVIE(format), "y4m", .choices = formats,
      .help = "Raw 4:2:0 video; H.264 by ffmpeg; or a file a frame, with -o f%05d.png" },
    { "crf", PARAM_REAL, MOVIE(crf), "18", 0, 51,
      .help = "Quality of an mp4: lower is better and larger" },
    { 0 },
};

/* ---- Parameters ---- */

static bool count_frames(struct movie *movie, struct error *error)
{
    double frames = round(movie->seconds * movie->fps);
    if (frames < 1)
        return fail(error, STATUS_INVALID, "seconds=%g at fps=%g is less than one frame",
                    movie->seconds, movie->fps);
    if (frames > MAX_FRAMES)
        return fail(error, STATUS_LIMIT, "seconds times fps is %g frames; at most %g are possible",
                    frames, MAX_FRAMES);
    movie->reel.frames = (uint64_t)frames;
    movie->reel.last = movie->reel.frames - 1;
    return true;
}

/* NULL unless the text starts with a digit. */
static const char *read_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' ? end : NULL;
}

static bool parse_range(struct reel *reel, const char *text, struct error *error)
{
    const char *end = read_number(text, &reel->first);
    reel->last = reel->first;
    if (end && *end == '-')
        end = read_number(end + 1, &reel->last);
    return (end && !*end && reel->first <= reel->last && reel->last < reel->frames) ||
           fail(error, STATUS_INVALID,
                "frames must be FIRST-LAST, in order and within 0-%" PRIu64 "; not '%.64s'",
                reel->frames - 1, text);
}

/* Sets info.size to the result's size, or the least it can be. */
static bool check_size(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->reel.zoom.last.crop;
    uint64_t count = movie->reel.last - movie->reel.first + 1;
    uint64_t limit = movie->call->limits->max_result;
    bool is_y4m = movie->format == FORMAT_Y4M;
    uint64_t head = is_y4m ? y4m_head(crop->width, crop->height, movie->fps).size : 0;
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
    const struct region *crop = &movie->reel.zoom.last.crop;
    const struct sink *sink = movie->call->sink;
    if (movie->format < FORMAT_FRAMES && movie->encoding.bits != BITS_8)
        return fail(error, STATUS_INVALID, "bits=16 is for format=png");
    if (movie->format == FORMAT_MP4)
        return ffmpeg_check(crop->width, crop->height, error);
    if (args_find(movie->call->args, "crf"))
        return fail(error, STATUS_INVALID, "crf is for format=mp4");
    return movie->format == FORMAT_Y4M || movie->reel.first == movie->reel.last ||
           (sink && sink->next_file) ||
           fail(error, STATUS_INVALID,
                "format=%s holds one frame: choose it with frames=, or number the files on the "
                "command line, as in -o f%%05d.%s",
                formats[movie->format], formats[movie->format]);
}

static bool check_frames(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->reel.zoom.last.crop;
    return encoding_check(&movie->encoding, crop->width, crop->height, &movie->info.size, error);
}

/* Needs zoom_free only if it succeeds. */
static bool parse(struct movie *movie, const struct call *call, struct error *error)
{
    *movie = (struct movie){ .call = call };
    struct reel *reel = &movie->reel;
    if (!params_parse(movie_params, call->args, movie, error) ||
        !encoding_parse(&movie->encoding, formats[MAX(movie->format, FORMAT_FRAMES)], call->args,
                        error) ||
        !count_frames(movie, error) || (movie->range && !parse_range(reel, movie->range, error)) ||
        !zoom_parse(&reel->zoom, call->args, movie->from_span, call->limits, error))
        return false;
    if ((movie->format >= FORMAT_FRAMES ? check_frames : check_size)(movie, error) &&
        check_format(movie, error))
        return true;
    zoom_free(&reel->zoom);
    return false;
}

static bool movie_check(const struct call *call, uint64_t *result_bytes, struct error *error)
{
    struct movie movie;
    if (!parse(&movie, call, error))
        return false;
    *result_bytes = movie.info.size;
    zoom_free(&movie.reel.zoom);
    return true;
}

/* ---- Formats ---- */

static bool put_y4m_frame(void *sink, const struct frame *frame, struct error *error)
{
    return y4m_put_frame(sink, &frame->strips, frame->run, error);
}

static bool write_y4m(struct movie *movie, struct sink *sink, struct error *error)
{
    const struct region *crop = &movie->reel.zoom.last.crop;
    struct y4m_head head = y4m_head(crop->width, crop->height, movie->fps);
    movie->info.content_type = "video/x-yuv4mpeg";
    movie->info.extension = "y4m";
    struct strip_format format = { PRODUCT_RGBX, PACKING_YUV };
    return sink->begin(sink, &movie->info, error) &&
           sink_put_bytes(sink, head.text, head.size, error) &&
           reel_play(&movie->reel, format, movie->call->task, put_y4m_frame, sink, error);
}

static bool write_mp4(struct movie *movie, struct error *error)
{
    const struct region *crop = &movie->reel.zoom.last.crop;
    uint64_t pixels = (uint64_t)crop->width * crop->height;
    struct ffmpeg ffmpeg = ffmpeg_sink(movie->call, pixels, movie->crf);
    return ffmpeg_close(&ffmpeg, write_y4m(movie, &ffmpeg.sink, error), error);
}

static bool put_frame_file(void *context, const struct frame *frame, struct error *error)
{
    const struct movie *movie = context;
    struct sink *sink = movie->call->sink;
    return (!sink->next_file || sink->next_file(sink, frame->number, error)) &&
           image_file_put(movie->call, &frame->picture, &movie->encoding, NAN, frame->run, error);
}

static bool write_movie(struct movie *movie, struct error *error)
{
    const struct encoding *encoding = &movie->encoding;
    if (movie->format >= FORMAT_FRAMES)
        return reel_play(&movie->reel, encoding->encoder->strip_format(encoding), movie->call->task,
                         put_frame_file, movie, error);
    report_headers(&movie->info, &movie->reel.zoom.last, NAN);
    return movie->format == FORMAT_MP4 ? write_mp4(movie, error)
                                       : write_y4m(movie, movie->call->sink, error);
}

static bool movie_run(const struct call *call, struct error *error)
{
    struct movie movie;
    if (!parse(&movie, call, error))
        return false;
    bool done = zoom_unskew(&movie.reel.zoom, call, error) &&
                reel_prepare(&movie.reel, call, error) && write_movie(&movie, error);
    zoom_free(&movie.reel.zoom);
    return done;
}

const struct operation movie_operation = {
    .name = "movie",
    .summary = "Zoom at constant speed into the view that render's parameters name",
    .params = PARAM_TABLES(movie_params, view_params, style_params, look_params, picture_params,
                           encoding_params),
    .body_param = "location",
    .content_types =
        PARAM_CHOICES("video/x-yuv4mpeg", "video/mp4", "image/png", "image/jpeg", "image/x-exr"),
    .headers = report_header_names,
    .check = movie_check,
    .run = movie_run,
};
