/* Walks the chunks of a PNG in memory, for work that never decodes its pixels. */
#pragma once

#include "base/blob.h"

#define PNG_CHUNK_HEAD_BYTES 8 /* its size and type */
#define PNG_CHUNK_TAIL_BYTES 4 /* its CRC */

struct png_chunk {
    char type[5];
    const uint8_t *data; /* in the file */
    uint32_t size;
};

bool png_is_file(const struct blob *);

/* Moves from one chunk to the next, or from a zeroed one to the first. Stop at IEND. */
bool png_next_chunk(const struct blob *file, struct png_chunk *, struct error *);

bool png_check_chunk(const struct png_chunk *, struct error *); /* its CRC */

/* The text under a keyword in any letter case, however it is stored. STATUS_NOT_FOUND if there is
 * none. */
struct blob *png_find_text(const struct blob *file, const char *keyword, struct error *);
