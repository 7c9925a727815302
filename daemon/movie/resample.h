/* resample=on: the frames around one centre from exponential strips, each of which is iterated
 * once.
 *
 * Strip 0 has its top row just outside the corners of the shallowest frame, and each next one is an
 * octave further in. So a strip, like a frame, depends only on the parameters and its number. */
#pragma once

#include "kernels/video/resample.h"
#include "movie/interpolation.h"
#include "render/strips.h"

/* Strips are begun this many before a frame needs them, so that no device waits for the writer, or
 * for the last samples of another strip. */
#define RESAMPLE_AHEAD 2

/* Starts zeroed, but for its first member. */
struct resampler {
    uint64_t last_frame; /* that is wanted */

    /* Those that the last frame used, and those ahead. Strip n is at n modulo their number. */
    struct held_strip {
        struct run *run; /* until it has samples */
        struct blob *samples;
        uint64_t number;
    } held[RESAMPLE_MAX_STRIPS + RESAMPLE_AHEAD];
};

/* Refuses a movie that cannot be made so, or whose strips would fit on no device of the scheduler,
 * which may be NULL. */
bool resample_check(const struct path *, enum product, struct scheduler *, struct error *);

/* The most that it takes of max-memory, with so many frames open at once. */
uint64_t resample_memory(const struct path *, enum product, size_t frames);

/* Sets a frame's `strips` and starts their run, but first iterates the octaves that it lacks. */
struct run *resample_open(struct resampler *, struct strips *, const struct path *,
                          const struct interpolation *, const struct picture *frame,
                          struct strip_format, struct task *, struct error *);

void resampler_free(struct resampler *);
