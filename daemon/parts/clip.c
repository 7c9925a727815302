/* Joins y4m files: one first line, then everyone's frames. */
#include <stdlib.h>
#include <string.h>

#include "movie/y4m.h"
#include "parts/joiners.h"

#define MAGIC "YUV4MPEG2 "

static uint32_t side(const char *head, const char *tag)
{
    const char *at = strstr(head, tag);
    unsigned long pixels = at ? strtoul(at + strlen(tag), NULL, 10) : 0;
    return pixels <= VIEW_MAX_SIDE ? pixels : 0;
}

bool clip_parse(struct clip *clip, const struct blob *y4m, struct error *error)
{
    *clip = (struct clip){ 0 };
    const char *end = memchr(y4m->data, '\n', MIN(y4m->size, sizeof clip->head - 1));
    if (end)
        memcpy(clip->head, y4m->data, end + 1 - (const char *)y4m->data);
    clip->width = side(clip->head, " W");
    clip->height = side(clip->head, " H");
    if (strncmp(clip->head, MAGIC, strlen(MAGIC)) != 0 || !clip->width || !clip->height)
        return fail(error, STATUS_INVALID, "it is not a y4m movie");
    size_t body = y4m->size - strlen(clip->head);
    return (body && body % y4m_frame_bytes(clip->width, clip->height) == 0) ||
           fail(error, STATUS_INVALID, "it is cut short, or its frames are not 4:2:0");
}

bool clip_add(const struct clip *first, struct blob *y4m, bool is_first, struct task *task,
              struct sink *sink, struct error *error)
{
    struct clip clip;
    if (!clip_parse(&clip, y4m, error))
        return false;
    if (strcmp(clip.head, first->head) != 0)
        return fail(error, STATUS_INVALID, "its size or frame rate is not that of the first part");

    struct result_info info = { "video/x-yuv4mpeg", "y4m", RESULT_SIZE_UNKNOWN };
    size_t head_bytes = strlen(clip.head), frame_bytes = y4m_frame_bytes(clip.width, clip.height);
    bool going = !is_first || (sink->begin(sink, &info, error) &&
                               sink_put_bytes(sink, clip.head, head_bytes, error));
    for (size_t at = head_bytes; going && at < y4m->size; at += frame_bytes)
        going = task_check(task, error) &&
                sink_put(sink, blob_slice(y4m, at, frame_bytes, error), error);
    return going;
}
