/* Where a movie's camera is at each frame: on a straight zoom, or on a tour of keyframes. */
#pragma once

#include "movie/tour.h"
#include "movie/y4m.h"

struct path {
    /* From path_params. */
    const char *from_span, *fps_text;
    const struct arg *keyframes; /* NULL for a straight zoom */
    double seconds, ease, hold, spin, drift;
    struct pace pace;

    double fps;
    struct frame_rate rate; /* the same, as a file has it */
    struct picture named;   /* by `render`'s parameters */
    struct keyframes keys;
    bool is_tour; /* it has keyframes, and is not their strips */
    uint64_t frames;
    double travel; /* the frames from moment 0 to moment 1, were they all at full speed */
};

extern const struct param path_params[];

/* Needs path_free only if it succeeds. The path must then stay where it is. */
bool path_parse(struct path *, const struct call *, struct error *);
void path_free(struct path *);

/* Settles stretch=auto, and the stretch of the frames between the keys. */
bool path_unskew(struct path *, const struct call *, struct error *);

/* Whether every frame is a part of one exponential map. If not, the error names the `rival`. */
bool path_check_straight(const struct path *, const char *rival, struct error *);

/* Whether the frames are the exponential strips of a zoom. */
bool path_is_strips(const struct path *);

/* A bound on how fast it zooms. */
double path_most_octaves_a_frame(const struct path *);

/* Of a path that is straight: a moment at which it is so much deeper than its shallowest key, or
 * else at its deepest. */
double path_moment_at_depth(const struct path *, double octaves);

/* From 0 to 1. On a straight zoom, equal steps multiply the span by equal factors. */
double path_moment(const struct path *, uint64_t frame);

/* The picture at a moment, in the style of the named one. It owns only its view, so it needs
 * view_free and must not outlast the path. */
void path_picture(const struct path *, double moment, struct picture *);
