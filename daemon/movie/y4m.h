/* YUV4MPEG2: a line of text, then each frame's planes after a line of their own. */
#pragma once

#include "kernels/video/yuv.h"
#include "ops/sink.h"
#include "render/strips.h"

#define Y4M_FRAME_LINE "FRAME\n"

/* So many frames in so many seconds. */
struct frame_rate {
    long frames, seconds;
};

/* The first line, and what it says. */
struct y4m_head {
    char text[128];
    size_t size;
    uint32_t width, height;
    enum yuv_kind kind;
    uint64_t frame_bytes; /* with a frame's own line */
};

struct y4m_head y4m_head(uint32_t width, uint32_t height, enum yuv_kind, struct frame_rate);

/* Refuses a file that is not whole. */
bool y4m_read_head(struct y4m_head *, const struct blob *file, struct error *);

/* Writes the outputs of a run of YUV strips as one frame. */
bool y4m_put_frame(struct sink *, const struct strips *, struct run *, struct error *);
