/* Compresses rows of pixels into whole IDAT chunks. Each band of rows is filtered and deflated
 * with no reference to any other and ends on a byte, so bands from any devices join into one PNG,
 * and the bytes do not depend on how bands were grouped into launches. */
#pragma once

#include "kernels/compat.h"

struct png_summary {
    uint64_t bytes; /* of the chunks */
    uint32_t adler; /* Adler-32 of these rows' filtered bytes */
};

struct png_shape {
    uint32_t width, rows; /* whole bands, but for the picture's last */
    bool is_16_bit, has_alpha;
};

struct png_args {
    const void *pixels; /* red, green and blue as in the file, and then alpha or a level of 0 */
    struct png_shape shape;
    void *scratch;               /* png_scratch_bytes, uninitialised */
    uint8_t *chunks;             /* png_bound, uninitialised; both are aligned to 16 */
    struct png_summary *summary; /* in a mapped buffer */
};

KERNEL_API uint32_t png_band_rows(uint32_t width);
KERNEL_API size_t png_scratch_bytes(struct png_shape);
KERNEL_API size_t png_bound(struct png_shape);
