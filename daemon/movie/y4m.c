#include "movie/y4m.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "YUV4MPEG2 "

/* "jpeg" says only that chroma samples lie between the pixels. */
static const char *const kind_names[] = {
    [YUV_420] = " C420jpeg", [YUV_420_10] = " C420p10", [YUV_422_10] = " C422p10"
};

static long common_divisor(long a, long b)
{
    return b ? common_divisor(b, a % b) : a;
}

static uint64_t frame_bytes(const struct y4m_head *head)
{
    return strlen(Y4M_FRAME_LINE) + yuv_bytes(head->kind, head->width, head->height);
}

struct y4m_head y4m_head(uint32_t width, uint32_t height, enum yuv_kind kind,
                         struct frame_rate rate)
{
    long divisor = common_divisor(rate.frames, rate.seconds);
    struct y4m_head head = { .width = width, .height = height, .kind = kind };
    head.size = snprintf(head.text, sizeof head.text,
                         MAGIC "W%u H%u F%ld:%ld Ip A1:1%s XCOLORRANGE=LIMITED\n", width, height,
                         rate.frames / divisor, rate.seconds / divisor, kind_names[kind]);
    head.frame_bytes = frame_bytes(&head);
    return head;
}

static uint32_t side(const char *line, const char *tag)
{
    const char *at = strstr(line, tag);
    unsigned long pixels = at ? strtoul(at + strlen(tag), NULL, 10) : 0;
    return pixels <= VIEW_MAX_SIDE ? pixels : 0;
}

bool y4m_read_head(struct y4m_head *head, const struct blob *file, struct error *error)
{
    *head = (struct y4m_head){ 0 };
    const char *end = memchr(file->data, '\n', MIN(file->size, sizeof head->text - 1));
    if (end)
        memcpy(head->text, file->data, end + 1 - (const char *)file->data);
    head->size = strlen(head->text);
    head->width = side(head->text, " W");
    head->height = side(head->text, " H");
    head->kind = strstr(head->text, kind_names[YUV_420_10]) ? YUV_420_10 : YUV_420;
    if (strncmp(head->text, MAGIC, strlen(MAGIC)) != 0 || !head->width || !head->height)
        return fail(error, STATUS_INVALID, "it is not a y4m movie");
    head->frame_bytes = frame_bytes(head);
    size_t body = file->size - head->size;
    return (body && body % head->frame_bytes == 0) ||
           fail(error, STATUS_INVALID, "it is cut short, or its frames are not 4:2:0");
}

/* A strip has three planes of its own. Its luma can go at once; the rest waits in `chroma`. */
static bool put_strip(struct sink *sink, const struct strips *strips, struct output strip,
                      struct blob *chroma, struct error *error)
{
    struct region part = strips_part(strips, strip.first, strip.count);
    enum yuv_kind kind = strips_yuv_kind(strips);
    size_t luma_size = luma_bytes(kind, part.width, part.height);
    size_t size = chroma_bytes(kind, part.width, part.height);
    uint8_t *to =
        (uint8_t *)chroma->data + chroma_bytes(kind, part.width, part.top - strips->region.top);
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
    size_t chroma_size =
        2 * chroma_bytes(strips_yuv_kind(strips), strips->region.width, strips->region.height);
    struct blob *chroma = blob_new(chroma_size, "a frame", error);
    bool going = chroma && sink_put_bytes(sink, Y4M_FRAME_LINE, strlen(Y4M_FRAME_LINE), error);
    for (struct output strip; going && run_has_more(run);)
        going = run_next(run, &strip, error) && put_strip(sink, strips, strip, chroma, error);
    going = going && sink_put(sink, blob_retain(chroma), error);
    blob_release(chroma);
    return going;
}
