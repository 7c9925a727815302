#include "movie/video.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "formats/image/mp4_boxes.h"

/* A segment starts with a key frame and a new process, but waits in memory uncompressed. */
#define SEGMENT_PIXELS (UINT64_C(1) << 28)
#define SEGMENT_FEWEST_FRAMES 60
#define SEGMENT_MOST_FRAMES 250 /* as x264 has between key frames anyway */

/* Slow frames make shorter segments, so that a kill loses little and a reader is not kept waiting.
 */
#define SEGMENT_SECONDS 15

#define CORES_A_LANE 4
#define NVENC_LANES 2  /* a GeForce card allows few sessions */
#define MEMORY_SHARE 4 /* lanes side by side take at most one such part of what is free */
#define SMALL_RING_BYTES MIB

static uint64_t encoder_bytes(const struct video *video, const struct video_encoder *encoder)
{
    return video_encoder_memory(encoder, video->head.width, video->head.height);
}

static bool start_segment(struct video *video, struct lane *lane,
                          const struct video_command *command, struct error *error)
{
    return lane_start(lane, &command->words, error) &&
           lane_write(lane, video->head.text, video->head.size, video->call->task, error);
}

/* ---- The encoder ---- */

static bool write_blank_frame(struct video *video, struct lane *lane, struct error *error)
{
    static const char zeros[4096];
    struct task *task = video->call->task;
    bool going = lane_write(lane, Y4M_FRAME_LINE, strlen(Y4M_FRAME_LINE), task, error);
    for (uint64_t at = strlen(Y4M_FRAME_LINE); going && at < video->head.frame_bytes;
         at += sizeof zeros)
        going =
            lane_write(lane, zeros, MIN(video->head.frame_bytes - at, sizeof zeros), task, error);
    return going;
}

/* ffmpeg lists encoders that it cannot open, and each has its own limits on size and depth. The
 * ring holds the whole frame, so this does not wait. */
static bool start_trial(struct video *video, struct lane *lane, const struct video_encoder *encoder,
                        struct error *error)
{
    const struct y4m_head *head = &video->head;
    struct video_command command;
    video_command_init(&command, encoder, &video->compression, head->kind);
    if (!lane_open(lane, head->size + head->frame_bytes, encoder_bytes(video, encoder), error) ||
        !start_segment(video, lane, &command, error) || !write_blank_frame(video, lane, error)) {
        lane_close(lane);
        return false;
    }
    lane_end(lane);
    return true;
}

static bool finish_trial(struct video *video, struct lane *lane, struct error *error)
{
    struct blob *made = lane_finish(lane, video->call->task, error);
    bool works =
        made && ((video->track_format = mp4_track_format(made)) || fail_stopped_early(error));
    blob_release(made);
    lane_close(lane);
    return works;
}

/* Most of a trial's time is ffmpeg's start, and NVENC's often fails. So the next encoder's trial
 * runs beside that one, if there is room. */
static bool choose_encoder(struct video *video, struct error *error)
{
    bool has_started = false;
    video->encoder = video_encoder_after(NULL, &video->compression);
    for (struct lane *lane = video->lanes;; lane++) {
        const struct video_encoder *next = video_encoder_after(video->encoder, &video->compression);
        bool is_running = has_started || start_trial(video, lane, video->encoder, error);
        has_started = is_running && video->encoder->is_nvenc && next &&
                      start_trial(video, lane + 1, next, &(struct error){ 0 });
        if (is_running && finish_trial(video, lane, error))
            break;
        if (error->status != STATUS_SYSTEM && error->status != STATUS_LIMIT)
            return false;
        if (!next) {
            error_prefix(error, "%s: ", video->encoder->name);
            return false;
        }
        log_line(LOG_INFO, "encoding with %s, since %s does not work here", next->name,
                 video->encoder->name);
        log_line(LOG_DEBUG, "%s", error->message);
        video->encoder = next;
    }
    video_close(video);
    video_command_init(&video->command, video->encoder, &video->compression, video->head.kind);
    return true;
}

/* ---- Segments ---- */

static struct lane *lane_of(struct video *video, uint64_t segment)
{
    return &video->lanes[segment % video->lane_count];
}

static bool add_oldest(struct video *video, struct error *error)
{
    struct sink *sink = video->call->sink;
    struct lane *lane = lane_of(video, video->added++);
    uint64_t frames = video->file.frames + lane->frames;
    struct blob *segment = lane_finish(lane, video->call->task, error);
    bool added = segment && fragments_add(&video->file, segment, error);
    blob_release(segment);
    return added && (video->file.frames == frames || fail_stopped_early(error)) &&
           sink_mark(sink, video->first + frames, error);
}

/* Adds the segments that are ready, and waits for others until at most `left` are in their lanes.
 */
static bool add_ended(struct video *video, uint64_t left, struct error *error)
{
    while (video->added < video->ended &&
           (video->ended - video->added > left || lane_is_ready(lane_of(video, video->added))))
        if (!add_oldest(video, error))
            return false;
    return true;
}

static bool end_frame(struct video *video, struct error *error)
{
    struct lane *lane = lane_of(video, video->ended);
    bool is_late = clock_now() - video->begun_at > SEGMENT_SECONDS;
    video->frame_bytes_written = 0;
    if (++lane->frames == video->segment_frames || is_late) {
        lane_end(lane);
        video->ended++;
    }
    return add_ended(video, is_late ? 0 : video->lane_count - 1, error);
}

/* No write reaches past the end of a frame. */
static bool put(struct sink *sink, struct blob *bytes, struct error *error)
{
    struct video *video = (struct video *)sink;
    struct lane *lane = lane_of(video, video->ended);
    bool going = true;
    if (video->begun == video->ended) {
        video->begun++;
        video->begun_at = clock_now();
        going = start_segment(video, lane, &video->command, error);
    }
    going = going && lane_write(lane, bytes->data, bytes->size, video->call->task, error);
    video->frame_bytes_written += bytes->size;
    blob_release(bytes);
    return going &&
           (video->frame_bytes_written < video->head.frame_bytes || end_frame(video, error));
}

/* ---- The whole ---- */

uint64_t video_least_memory(const struct compression *compression, const struct y4m_head *head)
{
    return SMALL_RING_BYTES +
           video_encoder_memory(video_encoder_last(compression), head->width, head->height);
}

bool video_open(struct video *video, const struct call *call, const struct compression *compression,
                const struct y4m_head *head, struct error *error)
{
    *video = (struct video){
        .sink = { .write = put }, .call = call, .compression = *compression, .head = *head
    };
    uint64_t frames = SEGMENT_PIXELS / head->width / head->height;
    video->segment_frames = MIN(MAX(frames, SEGMENT_FEWEST_FRAMES), SEGMENT_MOST_FRAMES);
    return choose_encoder(video, error);
}

/* Lanes work side by side only if each can hold a whole segment. Two are worth it on any machine,
 * since an encoder is slow to start and to end. */
bool video_start(struct video *video, const char *comment, struct video_extent extent,
                 struct error *error)
{
    video->first = extent.first;
    video->file = (struct fragments){ video->call, comment, extent.kept.next - extent.first,
                                      extent.kept.bytes };
    uint64_t ring_bytes = video->head.size + video->segment_frames * video->head.frame_bytes;
    uint64_t free = memory_limit() - MIN(memory_in_use() + extent.drawing_memory, memory_limit());
    uint64_t count = video->encoder->is_nvenc ? NVENC_LANES : MAX(usable_cores() / CORES_A_LANE, 2);
    count = MIN(count, free / MEMORY_SHARE / (ring_bytes + encoder_bytes(video, video->encoder)));
    count = MIN(count, divide_up(extent.frames, video->segment_frames));
    video->lane_count = MAX(MIN(count, VIDEO_MOST_LANES), 1);
    for (size_t i = 0; i < video->lane_count; i++)
        if (!lane_open(&video->lanes[i], count > 1 ? ring_bytes : SMALL_RING_BYTES,
                       encoder_bytes(video, video->encoder), error))
            return false;
    return true;
}

bool video_finish(struct video *video, struct error *error)
{
    struct sink *sink = video->call->sink;
    if (video->ended < video->begun)
        lane_end(lane_of(video, video->ended++));
    struct lent_files files = { -1, -1 };
    if (!add_ended(video, 0, error) || (sink->lend_files && !sink->lend_files(sink, &files, error)))
        return false;
    return files.fresh < 0 ||
           ffmpeg_copy(PARAM_CHOICES("-i", "/dev/stdin"), files.written, video->compression.format,
                       files.fresh, video->call->task, error);
}

void video_close(struct video *video)
{
    for (size_t i = 0; i < VIDEO_MOST_LANES; i++)
        lane_close(&video->lanes[i]);
}
