/* A lane encodes one segment at a time, each by an ffmpeg of its own. A thread feeds that from a
 * ring of bytes, so the writer can go on to another lane as soon as a segment is in the ring. */
#pragma once

#include "movie/ffmpeg.h"

/* Starts zeroed. */
struct lane {
    uint64_t frames; /* of its segment; the caller counts them */

    /* Private. */
    struct blob *ring, *counted;
    bool is_busy;
    struct ffmpeg ffmpeg;
    int input, output;
    pthread_t feeder;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    uint64_t written, sent;
    bool is_ended, is_broken;
};

/* `encoder_bytes` is what ffmpeg counts for in max-memory. Needs lane_close in any case. */
bool lane_open(struct lane *, size_t ring_bytes, uint64_t encoder_bytes, struct error *);

/* Begins a segment. The one before must be finished. */
bool lane_start(struct lane *, const struct ffmpeg_words *, struct error *);

/* Blocks while the ring is full. */
bool lane_write(struct lane *, const void *bytes, size_t size, struct task *, struct error *);

/* The segment has all its frames. */
void lane_end(struct lane *);

/* Whether lane_finish would not wait. */
bool lane_is_ready(struct lane *);

/* What ffmpeg made of the segment, which has been ended. */
struct blob *lane_finish(struct lane *, struct task *, struct error *);

/* For a segment that lacks frames, though ffmpeg has not failed. */
#define fail_stopped_early(error) \
    fail(error, STATUS_SYSTEM, "ffmpeg stopped before the movie's end")

/* Leaves it zeroed. */
void lane_close(struct lane *);
