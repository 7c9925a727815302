#include "movie/y4m.h"

#include <string.h>

#include "kernels/video/yuv.h"

#define FRAME_LINE "FRAME\n"

static long common_divisor(long a, long b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* "jpeg" says only that chroma samples lie between the pixels. */
struct y4m_head y4m_head(uint32_t width, uint32_t height, double fps)
{
    long seconds = lround(1 / Y4M_MIN_FPS), frames = lround(fps * (double)seconds);
    long divisor = common_divisor(frames, seconds);
    struct y4m_head head;
    head.size = snprintf(head.text, sizeof head.text,
                         "YUV4MPEG2 W%u H%u F%ld:%ld Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n", width,
                         height, frames / divisor, seconds / divisor);
    return head;
}

uint64_t y4m_frame_bytes(uint32_t width, uint32_t height)
{
    return strlen(FRAME_LINE) + yuv_bytes(width, height);
}

/* A strip has three planes of its own. Its luma can go at once; the rest waits in `chroma`. */
static bool put_strip(struct sink *sink, const struct strips *strips, struct output strip,
                      struct blob *chroma, struct error *error)
{
    struct region part = strips_part(strips, strip.first, strip.count);
    size_t luma_size = (size_t)part.width * part.height;
    size_t size = chroma_bytes(part.width, part.height);
    uint8_t *to = (uint8_t *)chroma->data + chroma_bytes(part.width, part.top - strips->region.top);
    const uint8_t *from = (uint8_t *)strip.bytes->data + luma_size;
    memcpy(to, from, size);
    memcpy(to + chroma->size / 2, from + size, size);
    bool done = sink_put(sink, blob_slice(strip.bytes, 0, luma_size, error), error);
    blob_release(strip.bytes);
    return done;
}

bool y4m_put_frame(struct sink *sink, const struct strips *strips, struct run *run,
                   struct error *error)
{
    size_t chroma_size = 2 * chroma_bytes(strips->region.width, strips->region.height);
    struct blob *chroma = blob_new(chroma_size, "a frame", error);
    bool going = chroma && sink_put_bytes(sink, FRAME_LINE, strlen(FRAME_LINE), error);
    for (struct output strip; going && run_has_more(run);)
        going = run_next(run, &strip, error) && put_strip(sink, strips, strip, chroma, error);
    going = going && sink_put(sink, blob_retain(chroma), error);
    blob_release(chroma);
    return going;
}
