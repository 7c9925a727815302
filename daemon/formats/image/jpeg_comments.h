/* A JPEG keeps its query in comments, as many as that takes, which each start with a label. */
#pragma once

#include "base/blob.h"

#define JPEG_QUERY_LABEL "mandeld:"
#define JPEG_COMMENT_BYTES 65533

enum { JPEG_MARKER = 0xff, JPEG_START_OF_SCAN = 0xda, JPEG_COMMENT = 0xfe };

bool jpeg_is_file(const struct blob *);

/* Starts zeroed, and then points into the file. */
struct jpeg_segment {
    const uint8_t *at; /* its marker */
    size_t size;       /* from there */
    uint8_t kind;
    bool holds_query;
};

/* False after JPEG_START_OF_SCAN, or where the file is damaged. It then leaves the segment alone.
 */
bool jpeg_next_segment(const struct blob *file, struct jpeg_segment *);

/* STATUS_INVALID if there is none. */
struct blob *jpeg_find_query(const struct blob *file, struct error *);
