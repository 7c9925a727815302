/* An EXR strip is a header, a table of where its lines start, and the lines, which are not
 * compressed (see encode/exr.c). Each line starts with its row and the size of its pixels. */
#include <endian.h>
#include <string.h>

#include "formats/image/exr_attributes.h"
#include "parts/strip.h"

/* Of 32 bits each, in a `box2i` and at the start of a line. */
enum { LEFT, TOP, RIGHT, BOTTOM, BOX_WORDS };
enum { ROW, PIXEL_BYTES, LINE_HEAD_WORDS };

struct layout {
    uint32_t width, rows;
    size_t header_bytes, line_bytes;
};

static bool damaged(struct error *error)
{
    return fail(error, STATUS_INVALID, "the EXR is cut short, or is not as render wrote it");
}

static uint32_t word_at(const char *words, size_t index)
{
    uint32_t word;
    memcpy(&word, words + index * sizeof word, sizeof word);
    return le32toh(word);
}

static char *put_word(char *to, uint32_t word)
{
    return mempcpy(to, &(uint32_t){ htole32(word) }, sizeof word);
}

static bool is_window(const struct exr_attribute *attribute)
{
    return strcmp(attribute->type, "box2i") == 0 && attribute->size == BOX_WORDS * sizeof(uint32_t);
}

static bool read_layout(struct layout *layout, const struct blob *file, struct error *error)
{
    struct exr_attribute attribute = { 0 };
    while (exr_next_attribute(file, &attribute))
        if (is_window(&attribute)) {
            layout->width = word_at(attribute.value, RIGHT) + 1;
            layout->rows = word_at(attribute.value, BOTTOM) + 1;
        }
    layout->header_bytes = attribute.header_bytes;
    size_t body = file->size - layout->header_bytes;
    if (!layout->header_bytes || !layout->rows || body % layout->rows ||
        body / layout->rows <= sizeof(uint64_t) + LINE_HEAD_WORDS * sizeof(uint32_t))
        return damaged(error);
    layout->line_bytes = body / layout->rows - sizeof(uint64_t);
    return true;
}

/* It is no longer than the strip's, since the query loses its crop. Returns its end. */
static char *put_header(char *to, const struct strip *strip)
{
    const char *query = strip->query;
    to = mempcpy(to, strip->file->data, EXR_HEAD_BYTES);
    for (struct exr_attribute each = { 0 }; exr_next_attribute(strip->file, &each);) {
        bool is_query = query && exr_is_text(&each, EXR_QUERY_ATTRIBUTE);
        uint32_t size = is_query ? strlen(query) : each.size;
        to = put_word(mempcpy(to, each.name, each.value - sizeof size - each.name), size);
        to = mempcpy(to, is_query ? query : each.value, size);
        query = is_query ? NULL : query;
        if (is_window(&each))
            put_word(to - sizeof(uint32_t), strip->picture_height - 1);
    }
    *to = '\0';
    return to + 1;
}

/* The header, and the table after it. */
static struct blob *make_head(const struct strip *strip, struct layout layout, struct error *error)
{
    size_t table_bytes = strip->picture_height * sizeof(uint64_t);
    struct blob *head = blob_new(layout.header_bytes + table_bytes, "an EXR's header", error);
    if (!head)
        return NULL;
    char *to = put_header(head->data, strip);
    uint64_t size = to - (char *)head->data + table_bytes;
    for (uint64_t y = 0; y < strip->picture_height; y++)
        to = mempcpy(to, &(uint64_t){ htole64(size + y * layout.line_bytes) }, sizeof(uint64_t));
    struct blob *used = blob_slice(head, 0, size, error);
    blob_release(head);
    return used;
}

static bool put_lines(const struct strip *strip, struct layout layout, struct sink *sink,
                      struct error *error)
{
    size_t at = layout.header_bytes + layout.rows * sizeof(uint64_t);
    for (uint32_t y = 0; y < layout.rows; y++, at += layout.line_bytes) {
        const char *line = (const char *)strip->file->data + at;
        if (word_at(line, ROW) != y ||
            word_at(line, PIXEL_BYTES) != layout.line_bytes - LINE_HEAD_WORDS * sizeof(uint32_t))
            return damaged(error);
        struct blob *moved = blob_copy(line, layout.line_bytes, error);
        if (moved)
            put_word(moved->data, strip->top + y);
        if (!sink_put(sink, moved, error))
            return false;
    }
    return true;
}

static bool add(struct poster *poster, const struct strip *strip, struct sink *sink,
                struct error *error)
{
    static const struct result_info info = { "image/x-exr", "exr", RESULT_SIZE_UNKNOWN };
    struct layout layout = { 0 };
    return read_layout(&layout, strip->file, error) &&
           poster_take_rows(poster, strip, layout.width, layout.rows, error) &&
           poster_take_head(poster, make_head(strip, layout, error), &info, sink, error) &&
           put_lines(strip, layout, sink, error);
}

static struct blob *find_query(const struct blob *file, struct error *error)
{
    return exr_find_text(file, EXR_QUERY_ATTRIBUTE, error);
}

const struct poster_format exr_poster = { "an EXR", "exr", exr_is_file, find_query, add };
