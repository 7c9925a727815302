/* RGB to the planes of 4:2:0 video: BT.709, limited range, each chroma sample in the middle of its
 * 2×2 pixels. The arithmetic is in integers, so every device gives the same bytes. */
#pragma once

#include "kernels/compat.h"

struct yuv_args {
    const uint32_t *pixels; /* RGBX */
    uint32_t width, rows;
    uint8_t *planes; /* Y, then Cb, then Cr: yuv_bytes in all */
};

KERNEL_FN uint32_t chroma_side(uint32_t pixels)
{
    return (pixels + 1) / 2;
}

KERNEL_FN size_t chroma_bytes(uint32_t width, uint32_t rows)
{
    return (size_t)chroma_side(width) * chroma_side(rows);
}

KERNEL_FN size_t yuv_bytes(uint32_t width, uint32_t rows)
{
    return (size_t)width * rows + 2 * chroma_bytes(width, rows);
}

/* The weights are BT.709's in 65536ths, times 219/255 for luma and 224/255 for chroma. */
KERNEL_FN uint8_t luma(uint32_t pixel)
{
    uint32_t red = pixel & 0xff, green = pixel >> 8 & 0xff, blue = pixel >> 16;
    return (11966 * red + 40254 * green + 4064 * blue + (16 << 16) + (1 << 15)) >> 16;
}

struct chroma {
    uint8_t blue, red;
};

KERNEL_FN struct chroma chroma_of(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t outer = 0xff00ff, middle = (128 << 18) + (1 << 17);
    uint32_t both = (a & outer) + (b & outer) + (c & outer) + (d & outer);
    uint32_t red = both & 0xffff, green = (a + b + c + d - both) >> 8, blue = both >> 16;
    struct chroma chroma = { (uint8_t)((middle + 28784 * blue - 6596 * red - 22188 * green) >> 18),
                             (uint8_t)((middle + 28784 * red - 26145 * green - 2639 * blue) >>
                                       18) };
    return chroma;
}

/* One row of chroma samples and its two of pixels, which at an odd bottom edge are the same. */
struct yuv_rows {
    const uint32_t *upper, *lower;
    uint8_t *upper_luma, *lower_luma, *blue, *red;
};

KERNEL_FN struct yuv_rows yuv_rows_at(const struct yuv_args *args, uint32_t chroma_row)
{
    size_t upper = 2 * (size_t)chroma_row * args->width;
    size_t lower = 2 * chroma_row + 1 < args->rows ? upper + args->width : upper;
    uint8_t *blue = args->planes + (size_t)args->width * args->rows +
                    (size_t)chroma_row * chroma_side(args->width);
    struct yuv_rows rows = { args->pixels + upper,
                             args->pixels + lower,
                             args->planes + upper,
                             args->planes + lower,
                             blue,
                             blue + chroma_bytes(args->width, args->rows) };
    return rows;
}

/* Chroma sample x and its pixels. `right` is 2x + 1, or 2x at an odd right edge. */
KERNEL_FN void yuv_convert(struct yuv_rows rows, size_t x, size_t right)
{
    uint32_t a = rows.upper[2 * x], b = rows.upper[right];
    uint32_t c = rows.lower[2 * x], d = rows.lower[right];
    struct chroma chroma = chroma_of(a, b, c, d);
    rows.upper_luma[2 * x] = luma(a);
    rows.upper_luma[right] = luma(b);
    rows.lower_luma[2 * x] = luma(c);
    rows.lower_luma[right] = luma(d);
    rows.blue[x] = chroma.blue;
    rows.red[x] = chroma.red;
}
