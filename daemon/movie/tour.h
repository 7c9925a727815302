/* The way from one keyframe to the next. */
#pragma once

#include "movie/keyframes.h"

/* Gives each key its place. The task must have entered the host. */
bool tour_find_places(struct keyframes *, struct task *, struct error *);

/* How far the camera goes from this key to the next. A zoom by a factor of e counts as 1. */
double tour_leg_length(const struct keyframe *from);

/* The first key that is not at the centre of the deepest, or has another `julia`; or NULL. */
const struct keyframe *tour_key_off_centre(const struct keyframes *);

/* Sets the picture's view and its orbit, this part of the way from a key to the next. Only the
 * centre and the span are in place. */
void tour_travel(const struct keyframe *from, double progress, struct picture *);

/* How each leg's time is spent. */
struct pace {
    enum { PACE_SMOOTH, PACE_STEADY } kind;
    double ease; /* if it is steady: the time of a change of rate, as a part of the whole tour */
};

/* The way gone so long after rest, while the speed rises to 1 as 3x² − 2x³ over the ramp. */
double tour_eased(double time, double ramp);

struct leg_point {
    const struct keyframe *from;
    double progress;
};

/* Sets the picture's view but for its stretch, its palette's offset and its orbit, for a moment
 * from 0 to 1. */
struct leg_point tour_locate(const struct keyframes *, struct pace, double moment,
                             struct picture *);
