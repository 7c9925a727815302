/* The scene that a baseline program is given: RE IM SPAN WIDTH HEIGHT ITERATIONS f32|f64. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "kernels/compat.h"

struct plain_scene {
    double re, im, pitch;
    int width, height, iterations;
    bool is_f64;
};

static inline struct plain_scene plain_scene_of(char **words)
{
    int width = (int)strtol(words[4], NULL, 10), height = (int)strtol(words[5], NULL, 10);
    struct plain_scene scene = {
        strtod(words[1], NULL),
        strtod(words[2], NULL),
        strtod(words[3], NULL) / height,
        width,
        height,
        (int)strtol(words[6], NULL, 10),
        strcmp(words[7], "f64") == 0,
    };
    return scene;
}

/* The textbook loop, with a bailout test at each step. */
#define PLAIN_COUNT(name, real, fused)                                                    \
    KERNEL_FN int name(const struct plain_scene *scene, int column, int row)              \
    {                                                                                     \
        real cx = (real)(scene->re + (column + 0.5 - scene->width / 2.0) * scene->pitch); \
        real cy = (real)(scene->im - (row + 0.5 - scene->height / 2.0) * scene->pitch);   \
        real x = 0, y = 0;                                                                \
        for (int n = 1; n <= scene->iterations; n++) {                                    \
            real next_x = fused(-y, y, fused(x, x, cx));                                  \
            y = fused(x + x, y, cy), x = next_x;                                          \
            if (fused(x, x, y * y) > 65536)                                               \
                return n;                                                                 \
        }                                                                                 \
        return 0;                                                                         \
    }

PLAIN_COUNT(plain_count_f32, float, fmaf)
PLAIN_COUNT(plain_count_f64, double, fma)
