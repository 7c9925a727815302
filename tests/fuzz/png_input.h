#pragma once

#include <png.h>
#include <zlib.h>

#include "formats/image/png_chunks.h"
#include "tests/fuzz/fuzz.h"

/* Mends a PNG's checksums, which would otherwise stop every mutation at the door. */
static inline struct blob *fuzz_png_or_text(const uint8_t *data, size_t size)
{
    struct blob *file = fuzz_blob(data, size);
    struct png_chunk chunk = { 0 };
    while (png_is_file(file) && png_next_chunk(file, &chunk, &(struct error){ 0 }))
        png_save_uint_32((uint8_t *)chunk.data + chunk.size,
                         crc32_z(0, chunk.data - 4, 4 + (size_t)chunk.size));
    return file;
}
