/* Each band of a JPEG strip is a restart interval (see encode/jpeg.c). So the bands are copied as
 * they are, and only the numbers of the markers between them are new. */
#include <string.h>

#include "encode/encoder.h"
#include "formats/image/jpeg_comments.h"
#include "parts/strip.h"

enum { START_OF_FRAME = 0xc0, FIRST_RESTART = 0xd0, END_OF_IMAGE = 0xd9 };

#define RESTARTS 8
#define MARKER_BYTES 2

/* In the segment START_OF_FRAME. */
#define HEIGHT_AT 5
#define WIDTH_AT 7

struct layout {
    uint32_t width, rows;
    size_t scan_start;
};

static bool damaged(struct error *error)
{
    return fail(error, STATUS_INVALID, "the JPEG is cut short, or is not as render wrote it");
}

static uint32_t number_at(const uint8_t *at)
{
    return at[0] << 8 | at[1];
}

static uint8_t *put_number(uint8_t *to, size_t number)
{
    return mempcpy(to, (uint8_t[]){ number >> 8, number }, 2);
}

static bool is_frame(const struct jpeg_segment *segment)
{
    return segment->kind == START_OF_FRAME && segment->size >= WIDTH_AT + 2;
}

static bool read_layout(struct layout *layout, const struct blob *file, struct error *error)
{
    struct jpeg_segment segment = { 0 };
    while (jpeg_next_segment(file, &segment))
        if (is_frame(&segment)) {
            layout->width = number_at(segment.at + WIDTH_AT);
            layout->rows = number_at(segment.at + HEIGHT_AT);
        }
    if (segment.kind != JPEG_START_OF_SCAN)
        return damaged(error);
    layout->scan_start = segment.at + segment.size - (const uint8_t *)file->data;
    return true;
}

static uint8_t *put_query(uint8_t *to, const char *query)
{
    const size_t label = strlen(JPEG_QUERY_LABEL);
    for (size_t size; (size = strnlen(query, JPEG_COMMENT_BYTES - label)); query += size) {
        to = put_number(put_number(to, JPEG_MARKER << 8 | JPEG_COMMENT), 2 + label + size);
        to = mempcpy(mempcpy(to, JPEG_QUERY_LABEL, label), query, size);
    }
    return to;
}

/* It is no longer than the strip's, since the query loses its crop. */
static struct blob *make_head(const struct strip *strip, size_t room, struct error *error)
{
    struct blob *head = blob_new(room, "a JPEG", error);
    if (!head)
        return NULL;
    const char *query = strip->query;
    uint8_t *to = mempcpy(head->data, strip->file->data, MARKER_BYTES);
    for (struct jpeg_segment segment = { 0 }; jpeg_next_segment(strip->file, &segment);) {
        uint8_t *start = to;
        to = segment.holds_query ? put_query(to, query) : mempcpy(to, segment.at, segment.size);
        query = segment.holds_query ? "" : query;
        if (is_frame(&segment))
            put_number(start + HEIGHT_AT, strip->picture_height);
    }
    struct blob *used = blob_slice(head, 0, to - (uint8_t *)head->data, error);
    blob_release(head);
    return used;
}

/* Within a scan, a 0 follows each byte that only looks like a marker. NULL if there is none. */
static const uint8_t *next_marker(const uint8_t *at, const uint8_t *end)
{
    while (end - at >= MARKER_BYTES && (at = memchr(at, JPEG_MARKER, end - at - 1))) {
        if (at[1])
            return at;
        at += MARKER_BYTES;
    }
    return NULL;
}

static bool put_bands(const struct strip *strip, struct layout layout, struct sink *sink,
                      struct error *error)
{
    const uint8_t *file = strip->file->data, *at = file + layout.scan_start;
    uint64_t count = divide_up(layout.rows, BLOCK_ROWS);
    for (uint64_t band = 0; band < count; band++) {
        bool is_last = band + 1 == count;
        const uint8_t *end = next_marker(at, file + strip->file->size);
        if (!end || end[1] != (is_last ? END_OF_IMAGE : FIRST_RESTART + band % RESTARTS))
            return damaged(error);
        uint8_t marker[] = { JPEG_MARKER,
                             is_last && strip->is_last
                                 ? END_OF_IMAGE
                                 : FIRST_RESTART + (strip->top / BLOCK_ROWS + band) % RESTARTS };
        if (!sink_put(sink, blob_slice(strip->file, at - file, end - at, error), error) ||
            !sink_put_bytes(sink, marker, sizeof marker, error))
            return false;
        at = end + MARKER_BYTES;
    }
    return true;
}

static bool add(struct poster *poster, const struct strip *strip, struct sink *sink,
                struct error *error)
{
    static const struct result_info info = { "image/jpeg", "jpeg", RESULT_SIZE_UNKNOWN };
    struct layout layout = { 0 };
    if (!read_layout(&layout, strip->file, error) ||
        !poster_take_rows(poster, strip, layout.width, layout.rows, error))
        return false;
    if (strip->picture_height > jpeg_encoder.max_side)
        return fail(error, STATUS_INVALID, "a JPEG holds at most %u pixels a side; use format=png",
                    jpeg_encoder.max_side);
    if (!strip->is_last && layout.rows % BLOCK_ROWS)
        return fail(error, STATUS_INVALID,
                    "each JPEG strip but the last needs a multiple of %d rows, not %u", BLOCK_ROWS,
                    layout.rows);
    return poster_take_head(poster, make_head(strip, layout.scan_start, error), &info, sink,
                            error) &&
           put_bands(strip, layout, sink, error);
}

const struct poster_format jpeg_poster = { "a JPEG", "jpeg", jpeg_is_file, jpeg_find_query, add };
