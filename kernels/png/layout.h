/* The sizes that both encoders and their callers agree on. */
#pragma once

#include "kernels/png/png.h"

#define CHUNK_HEAD_BYTES 8   /* length and type */
#define CHUNK_FRAME_BYTES 12 /* those and the CRC */
#define STORED_HEAD_BYTES 5
#define STORED_MAX_BYTES 65535

enum filter { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

KERNEL_FN size_t filtered_bytes(uint32_t width, uint32_t rows)
{
    return (1 + 3 * (size_t)width) * rows;
}

/* No band's chunks take more than this. */
KERNEL_API size_t png_band_bound(uint32_t width, uint32_t rows);
