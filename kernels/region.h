#pragma once

#include "kernels/compat.h"

/* A rectangle of pixels. They are stored row by row, or column by column from the bottom up. */
struct region {
    uint32_t left, top, width, height;
    bool by_columns;
};

KERNEL_FN int64_t region_element(const struct region *region, uint32_t x, uint32_t y)
{
    return region->by_columns ? (int64_t)x * region->height + (region->height - 1 - y)
                              : (int64_t)y * region->width + x;
}
