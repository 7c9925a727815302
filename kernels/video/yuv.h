/* RGB to the planes of video: BT.709, limited range. The arithmetic is in integers, so every device
 * gives the same bytes. */
#pragma once

#include "kernels/compat.h"

/* In 4:2:0, a chroma sample is in the middle of its 2×2 pixels. In 4:2:2, it is on the left one of
 * its two. A sample of 10 bits takes two bytes. */
enum yuv_kind { YUV_420, YUV_420_10, YUV_422_10 };

struct yuv_args {
    const void *pixels; /* RGBX, or for 10 bits RGBX16 */
    uint32_t width, rows;
    uint8_t *planes; /* Y, then Cb, then Cr: yuv_bytes in all */
    enum yuv_kind kind;
};

KERNEL_FN uint32_t chroma_side(uint32_t pixels)
{
    return (pixels + 1) / 2;
}

KERNEL_FN size_t luma_bytes(enum yuv_kind kind, uint32_t width, uint32_t rows)
{
    return (size_t)width * rows * (kind == YUV_420 ? 1 : 2);
}

KERNEL_FN size_t chroma_bytes(enum yuv_kind kind, uint32_t width, uint32_t rows)
{
    return luma_bytes(kind, chroma_side(width), kind == YUV_422_10 ? rows : chroma_side(rows));
}

KERNEL_FN size_t yuv_bytes(enum yuv_kind kind, uint32_t width, uint32_t rows)
{
    return luma_bytes(kind, width, rows) + 2 * chroma_bytes(kind, width, rows);
}

/* ---- 8 bits ---- */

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
    const uint32_t *pixels = (const uint32_t *)args->pixels;
    struct yuv_rows rows = {
        pixels + upper,       pixels + lower, args->planes + upper,
        args->planes + lower, blue,           blue + chroma_bytes(YUV_420, args->width, args->rows)
    };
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

/* ---- 10 bits ---- */

/* Red, green or blue, each of which has its high byte first. */
KERNEL_FN uint32_t level_16(uint64_t pixel, int colour)
{
    uint32_t bytes = (uint32_t)(pixel >> 16 * colour);
    return (bytes & 0xff) << 8 | (bytes >> 8 & 0xff);
}

/* The weights are BT.709's in 2^22nds, times 876/65535 for luma and 896/65535 for chroma. */
KERNEL_FN uint16_t luma_10(uint64_t pixel)
{
    return (uint16_t)((11919 * level_16(pixel, 0) + 40098 * level_16(pixel, 1) +
                       4048 * level_16(pixel, 2) + (64u << 22) + (1u << 21)) >>
                      22);
}

/* Sample `at` of both chroma planes, from the mean of four pixels. */
KERNEL_FN void put_chroma_10(const struct yuv_args *args, size_t at, uint64_t a, uint64_t b,
                             uint64_t c, uint64_t d)
{
    const uint32_t middle = (512u << 22) + (1u << 21);
    uint32_t mean[3];
    for (int i = 0; i < 3; i++)
        mean[i] = (level_16(a, i) + level_16(b, i) + level_16(c, i) + level_16(d, i) + 2) / 4;
    uint16_t *blue = (uint16_t *)args->planes + (size_t)args->width * args->rows;
    uint16_t *red = blue + chroma_bytes(args->kind, args->width, args->rows) / sizeof *blue;
    blue[at] = (uint16_t)((middle + 28672 * mean[2] - 6570 * mean[0] - 22102 * mean[1]) >> 22);
    red[at] = (uint16_t)((middle + 28672 * mean[0] - 26043 * mean[1] - 2629 * mean[2]) >> 22);
}

/* The 2×2 pixels at (x, y), counted in such blocks. Past an edge, the last pixel is repeated. */
KERNEL_FN void yuv_convert_10(const struct yuv_args *args, size_t x, size_t y)
{
    const uint64_t *pixels = (const uint64_t *)args->pixels;
    uint16_t *lumas = (uint16_t *)args->planes;
    size_t width = args->width, across = chroma_side(args->width);
    size_t rows[2] = { 2 * y, 2 * y + (2 * y + 1 < args->rows) };
    size_t right = 2 * x + 1 < width, left = x > 0;
    for (int i = 0; i < 2; i++) {
        size_t at = rows[i] * width + 2 * x;
        lumas[at] = luma_10(pixels[at]);
        lumas[at + right] = luma_10(pixels[at + right]);
        if (args->kind == YUV_422_10)
            put_chroma_10(args, rows[i] * across + x, pixels[at - left], pixels[at], pixels[at],
                          pixels[at + right]);
    }
    const uint64_t *upper = pixels + rows[0] * width + 2 * x;
    const uint64_t *lower = pixels + rows[1] * width + 2 * x;
    if (args->kind == YUV_420_10)
        put_chroma_10(args, y * across + x, upper[0], upper[right], lower[0], lower[right]);
}
