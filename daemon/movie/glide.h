/* iterations=auto and cycle=auto for a whole movie: found at a few moments, with slow changes
 * between them.
 *
 * The limit never falls with depth, and has risen before a view needs it.
 *
 * While the cycle stays the same, every point keeps its colour, so the last frame's holds for as
 * far back as it makes a fair picture. Where it would leave a view flat or noisy it glides towards
 * a better one, and the offset moves with it so that the view's middle count keeps its colour. */
#pragma once

#include "movie/zoom.h"

#define GLIDE_STRETCHES 16

/* A count n is `pace · curve(n) + shift` rounds of the palette beyond the last frame's offset. */
struct colour_key {
    double pace, shift;
    double middle; /* curve(the median count) */
};

/* The keys are at equal times, from the first frame to the last. */
struct glide {
    double last_cycle; /* the caller's choice for the last frame of an automatic cycle, or 0 */
    bool fits_iterations;
    double iterations[GLIDE_STRETCHES + 1];
    struct colour_key colours[GLIDE_STRETCHES + 1];
    struct quantiles quantiles[GLIDE_STRETCHES + 1]; /* for coloring=histogram */
};

/* Settles all that the frames share, the zoom's orbit and its last picture's style included. */
bool glide_plan(struct glide *, struct zoom *, uint64_t frames, const struct call *,
                struct error *);

/* Takes a picture from zoom_picture for the same moment. */
bool glide_apply(const struct glide *, double moment, struct picture *, struct error *);
