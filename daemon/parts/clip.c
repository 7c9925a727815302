/* Joins y4m files: one first line, then everyone's frames. */
#include <string.h>

#include "parts/joiners.h"

bool clip_add(const struct y4m_head *first, struct blob *y4m, bool begins, struct task *task,
              struct sink *sink, struct error *error)
{
    struct y4m_head head;
    if (!y4m_read_head(&head, y4m, error))
        return false;
    if (strcmp(head.text, first->text) != 0)
        return fail(error, STATUS_INVALID,
                    "its size or frame rate is not that of the first part, or its bits are not");

    struct result_info info = { "video/x-yuv4mpeg", "y4m", RESULT_SIZE_UNKNOWN };
    bool going = !begins || (sink->begin(sink, &info, error) &&
                             sink_put_bytes(sink, head.text, head.size, error));
    for (size_t at = head.size; going && at < y4m->size; at += head.frame_bytes)
        going = task_check(task, error) &&
                sink_put(sink, blob_slice(y4m, at, head.frame_bytes, error), error);
    return going;
}
