#include "parts/strip.h"

#include <inttypes.h>
#include <string.h>

#include "view/view.h"

bool poster_take_rows(struct poster *poster, const struct strip *strip, uint32_t width,
                      uint32_t rows, struct error *error)
{
    uint64_t end = strip->top + rows;
    if (poster->query && strcmp(poster->query, strip->query) != 0)
        return fail(error, STATUS_INVALID, "its parameters are not those of the first part");
    if (!width || !rows || end > strip->picture_height ||
        MAX(width, strip->picture_height) > VIEW_MAX_SIDE)
        return fail(error, STATUS_INVALID, "its size does not agree with its parameters");
    if (width != strip->picture_width)
        return fail(error, STATUS_INVALID, "its crop must be as wide as the picture");
    if (strip->top != poster->rows)
        return fail(error, STATUS_INVALID, "it starts at row %" PRIu64 ", but %" PRIu64 " is next",
                    strip->top, poster->rows);
    if (strip->is_last && end != strip->picture_height)
        return fail(error, STATUS_INVALID, "it is the last part, but row %" PRIu64 " is missing",
                    end);
    poster->rows = end;
    return poster->query || (poster->query = strdup(strip->query)) || fail_no_memory(error);
}

bool poster_take_head(struct poster *poster, struct blob *head, const struct result_info *info,
                      struct sink *sink, struct error *error)
{
    if (!head)
        return false;
    if (!poster->head) {
        poster->head = head;
        return sink->begin(sink, info, error) && sink_put(sink, blob_retain(head), error);
    }
    bool is_same =
        head->size == poster->head->size && memcmp(head->data, poster->head->data, head->size) == 0;
    blob_release(head);
    return is_same || fail(error, STATUS_INVALID,
                           "its header is not that of the first part; check quality and dpi");
}
