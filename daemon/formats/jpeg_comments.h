/* A JPEG keeps its query in comments, as many as that takes, which each start with a label. */
#pragma once

#include "base/blob.h"

#define JPEG_QUERY_LABEL "mandeld:"
#define JPEG_COMMENT_BYTES 65533

bool jpeg_is_file(const struct blob *);

/* STATUS_INVALID if there is none. */
struct blob *jpeg_find_query(const struct blob *file, struct error *);
