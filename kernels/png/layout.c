#include "kernels/png/layout.h"

#include <sys/param.h>

#define BAND_PIXELS 65536
#define BAND_MIN_ROWS 16 /* a band's first row cannot be predicted from the one above */

uint32_t png_band_rows(uint32_t width)
{
    return MAX(BAND_PIXELS / width, BAND_MIN_ROWS);
}

size_t png_band_bound(uint32_t width, uint32_t rows)
{
    size_t bytes = filtered_bytes(width, rows);
    return bytes + bytes / 1024 + 1024;
}

size_t png_bound(uint32_t width, uint32_t rows)
{
    uint32_t band_rows = MIN(png_band_rows(width), rows);
    return howmany(rows, band_rows) * png_band_bound(width, band_rows);
}

size_t png_scratch_bytes(uint32_t width, uint32_t rows)
{
    return filtered_bytes(width, rows) + 64 * howmany(rows, png_band_rows(width));
}
