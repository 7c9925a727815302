/* What every kind of device can compute. A kernel reads its args during the call and may finish
 * later, in its queue's order. Pointers in args are to device memory unless they say otherwise.
 * It returns 0 or the device's error code. */
#pragma once

#include <stddef.h>

struct escape_args;
struct resolve_args;
struct png_args;
struct yuv_args;

struct kernels {
    /* fractal/scene.h */
    size_t (*escape_scratch_bytes)(void *queue, const struct escape_args *);
    int (*escape)(void *queue, const struct escape_args *);
    int (*resolve)(void *queue, const struct resolve_args *);

    /* png/png.h */
    int (*png_encode)(void *queue, const struct png_args *);

    /* video/yuv.h */
    int (*yuv)(void *queue, const struct yuv_args *);
};
