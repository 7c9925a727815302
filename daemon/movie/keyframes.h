/* The views that a movie passes through. */
#pragma once

#include "render/picture.h"
#include "scheduler/task.h"

#define MAX_KEYFRAMES 256

struct keyframe {
    double at; /* seconds */
    struct view view;
    double offset;        /* of the palette */
    bool changes_stretch; /* from that of the key before */

    double moment;             /* from 0 at the first to 1 at the last */
    struct keyframe *place;    /* the deepest one nearby, which may be itself */
    struct shared_orbit orbit; /* of a place */
    struct blob *stretches;    /* on the way to the next, or NULL if this one's holds; see skew.h */
};

/* Starts zeroed, and needs keyframes_free even after a failure. */
struct keyframes {
    struct keyframe *each;
    size_t count;
    struct blob *memory;

    struct args shared; /* the first `formula` and `flip` of any key, which hold for all */
};

/* The two ends of a straight zoom: the picture at `from_span`, and as it is. */
bool keyframes_of_zoom(struct keyframes *, const char *from_span, const struct picture *,
                       const struct limits *, struct task *, struct error *);

/* Reads a JSON array. What a key leaves out is as in the one before, or at first in the picture,
 * which is itself the key at 0 if there is no other. Fields that cannot change on the way are added
 * to the picture's `ignored`. The task must have entered the host. */
bool keyframes_parse(struct keyframes *, const struct arg *json, struct picture *,
                     const struct limits *, struct task *, struct error *);

/* Leaves two keys, as on a zoom inwards: the shallowest and the deepest. */
void keyframes_keep_ends(struct keyframes *);

/* Of keys with equal spans, the first is the shallowest and the last the deepest. */
struct keyframe *keyframes_shallowest(const struct keyframes *);
struct keyframe *keyframes_deepest(const struct keyframes *);

void keyframes_free(struct keyframes *);
