#include "formats/image/jpeg_comments.h"

#include <string.h>

#define START_OF_IMAGE "\xff\xd8"
#define SEGMENT_HEAD_BYTES 4 /* JPEG_MARKER, its kind, and a length that counts itself */
#define QUERY_AT (SEGMENT_HEAD_BYTES + strlen(JPEG_QUERY_LABEL))

bool jpeg_is_file(const struct blob *file)
{
    return file->size >= 3 && !memcmp(file->data, START_OF_IMAGE "\xff", 3);
}

bool jpeg_next_segment(const struct blob *file, struct jpeg_segment *segment)
{
    const uint8_t *start = file->data, *end = start + file->size;
    const uint8_t *at = segment->at ? segment->at + segment->size : start + strlen(START_OF_IMAGE);
    if (segment->kind == JPEG_START_OF_SCAN || end - at < SEGMENT_HEAD_BYTES || *at != JPEG_MARKER)
        return false;
    size_t size = 2 + (at[2] << 8 | at[3]);
    if (size > (size_t)(end - at))
        return false;
    bool holds_query = at[1] == JPEG_COMMENT && size > QUERY_AT &&
                       !memcmp(at + SEGMENT_HEAD_BYTES, JPEG_QUERY_LABEL, strlen(JPEG_QUERY_LABEL));
    *segment = (struct jpeg_segment){ at, size, at[1], holds_query };
    return true;
}

/* Returns the query's length, and copies it unless `query` is NULL. */
static size_t gather(const struct blob *file, char *query)
{
    size_t length = 0;
    struct jpeg_segment segment = { 0 };
    while (jpeg_next_segment(file, &segment))
        if (segment.holds_query) {
            if (query)
                memcpy(query + length, segment.at + QUERY_AT, segment.size - QUERY_AT);
            length += segment.size - QUERY_AT;
        }
    return segment.kind == JPEG_START_OF_SCAN ? length : 0;
}

struct blob *jpeg_find_query(const struct blob *file, struct error *error)
{
    size_t length = gather(file, NULL);
    if (!length)
        return fail_null(
            error, STATUS_INVALID,
            "the JPEG is cut short or has no `mandeld` comment; editors and web sites often "
            "remove it");
    struct blob *query = blob_new(length, "a JPEG's comment", error);
    if (query)
        gather(file, query->data);
    return query;
}
