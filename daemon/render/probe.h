/* A coarse grid of samples over the whole view, from which `auto` is worked out. */
#pragma once

#include "render/picture.h"

#define PROBE_SIDE 64
#define PROBE_POINTS (PROBE_SIDE * PROBE_SIDE)

struct probe {
    uint64_t limit;
    int escaped;
    double values[PROBE_POINTS]; /* the smooth values of those that escaped */
};

/* Probes at the picture's limit. Unless that is hard, it raises the limit until hardly any point is
 * undecided, or until it has shown that they will not be decided in any reasonable time. */
bool probe_picture(struct probe *, const struct picture *, struct task *, struct error *);
