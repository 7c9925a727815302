/* The way from one keyframe to the next. */
#pragma once

#include "movie/keyframes.h"

/* Gives each key its place. The task must have entered the host. */
bool tour_find_places(struct keyframes *, struct task *, struct error *);

/* How far the camera goes from this key to the next. A zoom by a factor of e counts as 1. */
double tour_leg_length(const struct keyframe *from);

/* Sets the picture's view, its palette's offset and its orbit, for a moment from 0 to 1. */
void tour_locate(const struct keyframes *, double moment, struct picture *);
