/* Where a movie's camera is at each frame: on a straight zoom, or on a tour of keyframes. */
#pragma once

#include "movie/keyframes.h"
#include "render/strips.h"

struct path {
    /* From path_params. */
    const char *from_span;
    const struct arg *keyframes; /* NULL for a straight zoom */
    double seconds, fps, ease, hold, spin, drift;

    struct picture named; /* by `render`'s parameters */
    struct keyframes keys;
    uint64_t frames;
    double travel; /* the frames from moment 0 to moment 1, were they all at full speed */
};

extern const struct param path_params[];

/* Needs path_free only if it succeeds. The path must then stay where it is. */
bool path_parse(struct path *, const struct call *, struct error *);
void path_free(struct path *);

/* With stretch=auto, every frame gets that of the named view, or of a tour's deepest key. */
bool path_unskew(struct path *, const struct call *, struct error *);

/* Whether the frames are the exponential strips of a zoom. */
bool path_is_strips(const struct path *);

/* How much deeper a straight zoom ends than it starts. */
double path_octaves(const struct path *);

/* From 0 to 1. On a straight zoom, equal steps multiply the span by equal factors. */
double path_moment(const struct path *, uint64_t frame);

/* The picture at a moment, in the style of the named one. It has no args. Needs picture_free. */
void path_picture(const struct path *, double moment, struct picture *);

/* As strips_plan, for such a picture once it has its limit. It settles precision=fast first. */
bool path_plan(struct plan *, struct strips *, const struct path *, struct picture *,
               struct strip_format, struct task *, struct error *);

/* Gives such a picture the args from which `render` draws it. */
bool path_describe(const struct path *, struct picture *, struct task *, struct error *);
