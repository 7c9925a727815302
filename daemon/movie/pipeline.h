/* A movie's frames, drawn a few ahead of the one that is being written. */
#pragma once

#include "movie/interpolation.h"
#include "render/strips.h"

struct pipeline {
    struct path path;
    struct interpolation interpolation;
    bool resample;
    uint64_t first, last; /* the frames that are wanted */
    uint64_t kept;        /* how many of the first of those an earlier run has made */
};

struct frame {
    uint64_t number;
    struct picture picture;
    struct strips strips;
    struct run *run;
};

/* Chooses the same whichever frames are wanted. */
bool pipeline_prepare(struct pipeline *, const struct call *, struct error *);
void pipeline_free(struct pipeline *);

/* Hands each wanted frame but the kept ones, in order, to `put`, which takes the outputs of its
 * run. */
bool pipeline_run(const struct pipeline *, struct strip_format, struct task *,
                  bool (*put)(void *context, struct frame *, struct error *), void *context,
                  struct error *);
