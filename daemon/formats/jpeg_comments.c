#include "formats/jpeg_comments.h"

#include <string.h>

enum { MARKER = 0xff, START_OF_IMAGE = 0xd8, START_OF_SCAN = 0xda, COMMENT = 0xfe };

#define SEGMENT_HEAD_BYTES 4 /* MARKER, its kind, and a length that counts itself */

bool jpeg_is_file(const struct blob *file)
{
    return file->size >= 3 && !memcmp(file->data, (uint8_t[]){ MARKER, START_OF_IMAGE, MARKER }, 3);
}

/* Returns the query's length, and copies it unless `query` is NULL. */
static size_t gather(const struct blob *file, char *query)
{
    const size_t skipped = SEGMENT_HEAD_BYTES + strlen(JPEG_QUERY_LABEL);
    const uint8_t *at = (uint8_t *)file->data + 2, *end = (uint8_t *)file->data + file->size;
    size_t length = 0;
    while (end - at >= SEGMENT_HEAD_BYTES && at[0] == MARKER && at[1] != START_OF_SCAN) {
        size_t size = 2 + (at[2] << 8 | at[3]);
        if (size > (size_t)(end - at))
            break;
        if (at[1] == COMMENT && size > skipped &&
            !memcmp(at + SEGMENT_HEAD_BYTES, JPEG_QUERY_LABEL, strlen(JPEG_QUERY_LABEL))) {
            if (query)
                memcpy(query + length, at + skipped, size - skipped);
            length += size - skipped;
        }
        at += size;
    }
    return end - at >= 2 && at[1] == START_OF_SCAN ? length : 0;
}

struct blob *jpeg_find_query(const struct blob *file, struct error *error)
{
    size_t length = gather(file, NULL);
    if (!length) {
        error_set(error, STATUS_INVALID,
                  "the JPEG is cut short or has no `mandeld` comment; editors and web sites often "
                  "remove it");
        return NULL;
    }
    struct blob *query = blob_new(length, "a JPEG's comment", error);
    if (query)
        gather(file, query->data);
    return query;
}
