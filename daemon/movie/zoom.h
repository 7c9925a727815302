/* The views between a movie's two ends. */
#pragma once

#include "render/drawing.h"

struct zoom {
    struct picture last;
    struct view first;
    struct references references;
};

/* Reads `render`'s parameters as the last view. Needs zoom_free only if it succeeds. */
bool zoom_parse(struct zoom *, const struct args *, const char *from_span, const struct limits *,
                struct error *);
void zoom_free(struct zoom *);

/* With stretch=auto, every frame gets the last one's. */
bool zoom_unskew(struct zoom *, const struct call *, struct error *);

bool zoom_goes_out(const struct zoom *);

/* Computes the one orbit that serves every picture from now on, if any needs one. The last
 * picture's iterations are resolved. */
bool zoom_trace_orbit(struct zoom *, struct task *, struct error *);

/* The picture at a moment from 0 to 1, in the style of the last. Equal times multiply the span by
 * equal factors. Needs picture_free only if it succeeds. */
bool zoom_picture(const struct zoom *, double moment, struct picture *, struct error *);
