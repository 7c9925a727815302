/* A movie's frames, drawn a few ahead of the one that is being written. */
#pragma once

#include "movie/glide.h"
#include "render/strips.h"

struct reel {
    struct zoom zoom;
    struct glide glide;
    uint64_t frames;      /* of the whole movie */
    uint64_t first, last; /* those that are wanted */
};

struct frame {
    uint64_t number;
    struct picture picture;
    struct strips strips;
    struct run *run;
};

/* Does the same whichever frames are wanted. */
bool reel_prepare(struct reel *, const struct call *, struct error *);

/* Hands each wanted frame in order to `put`, which takes the outputs of its run. */
bool reel_play(const struct reel *, struct strip_format, struct task *,
               bool (*put)(void *context, const struct frame *, struct error *), void *context,
               struct error *);
