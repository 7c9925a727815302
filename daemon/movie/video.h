/* A sink that takes the frames of a y4m, without its first line, and writes a compressed movie to a
 * call's sink. The movie is a list of segments, each closed and encoded by itself. So several are
 * encoded side by side, and an interrupted movie can go on from the last whole one. */
#pragma once

#include "movie/codec.h"
#include "movie/fragments.h"
#include "movie/lane.h"

#define VIDEO_MOST_LANES 4

/* Starts zeroed, and stays where it is. */
struct video {
    struct sink sink;
    uint64_t track_format; /* as mp4_boxes.h has it */

    /* Private. */
    const struct call *call;
    struct compression compression;
    struct y4m_head head;
    const struct video_encoder *encoder;
    struct video_command command;
    struct fragments file;
    uint64_t first; /* the number of the file's first frame */

    struct lane lanes[VIDEO_MOST_LANES]; /* segment n is in lane n modulo their count */
    size_t lane_count;
    uint64_t segment_frames;
    uint64_t begun, ended, added; /* segments */
    uint64_t frame_bytes_written;
    double begun_at;
};

/* Chooses the encoder, by a trial frame. Needs video_close in any case. */
bool video_open(struct video *, const struct call *, const struct compression *,
                const struct y4m_head *, struct error *);

/* What it takes of max-memory with one lane, and the encoder that is its last resort. */
uint64_t video_least_memory(const struct compression *, const struct y4m_head *);

struct video_extent {
    uint64_t first;          /* the number of the file's first frame */
    struct mark kept;        /* what it has already */
    uint64_t frames;         /* that are still to come, at most */
    uint64_t drawing_memory; /* that making them will take */
};

/* Before the frames, and after the call's sink has begun. */
bool video_start(struct video *, const char *comment, struct video_extent, struct error *);

/* Waits for the rest. A sink that lends its file gets an ordinary one, with its index in front. */
bool video_finish(struct video *, struct error *);
void video_close(struct video *);
