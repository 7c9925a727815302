/* A sink that takes y4m, has ffmpeg encode it as H.264, and passes the mp4 to a call's sink. */
#pragma once

#include <sys/types.h>

#include "ops/operation.h"

struct ffmpeg {
    struct sink sink;

    /* Private. */
    const struct call *call;
    double crf;
    uint64_t memory_bytes, mp4_bytes;
    bool has_memory;
    pid_t process;          /* 0 if there is none */
    int input, output, log; /* our ends of its standard streams, or -1 */
};

/* What it counts for in max-memory. */
uint64_t ffmpeg_memory(uint64_t frame_pixels);

/* Whether ffmpeg can be started, and it and H.264 can hold frames of this size. */
bool ffmpeg_check(uint32_t width, uint32_t height, struct error *);

/* ffmpeg starts when the sink begins. */
struct ffmpeg ffmpeg_sink(const struct call *, uint64_t frame_pixels, double crf);

/* If `whole`, waits for the rest of the mp4; if not, kills ffmpeg. Returns whether all went well.
 */
bool ffmpeg_close(struct ffmpeg *, bool whole, struct error *);
