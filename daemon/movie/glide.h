/* cycle=auto for a whole movie.
 *
 * While the cycle stays the same, every point keeps its colour, so the last frame's holds for as
 * far back as it makes a fair picture. Where it would leave a view flat or noisy it glides towards
 * a better one, and the offset moves with it so that the view's middle count keeps its colour. */
#pragma once

#include "movie/zoom.h"

#define GLIDE_STRETCHES 16

/* A count n is `pace · curve(n) + shift` rounds of the palette beyond the last frame's offset. */
struct glide_key {
    double pace, shift;
    double middle; /* curve(the median count) */
};

/* Zeroed, it changes nothing. */
struct glide {
    struct glide_key keys[GLIDE_STRETCHES + 1]; /* at equal times, from the first frame */
};

/* Probes the zoom, whose last picture is resolved and has this median. */
bool glide_plan(struct glide *, const struct zoom *, double median, uint64_t frames,
                const struct limits *, struct task *, struct error *);

/* Takes a picture from zoom_picture for the same moment. */
bool glide_apply(const struct glide *, double moment, struct picture *, struct error *);
