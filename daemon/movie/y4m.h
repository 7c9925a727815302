/* YUV4MPEG2: a line of text, then each frame's planes after a line of their own. */
#pragma once

#include "ops/sink.h"
#include "render/strips.h"

#define Y4M_MIN_FPS 0.001 /* the rate is written to this precision */

struct y4m_head {
    char text[128];
    size_t size;
};

struct y4m_head y4m_head(uint32_t width, uint32_t height, double fps);
uint64_t y4m_frame_bytes(uint32_t width, uint32_t height);

/* Writes the outputs of a run of YUV strips as one frame. */
bool y4m_put_frame(struct sink *, const struct strips *, struct run *, struct error *);
