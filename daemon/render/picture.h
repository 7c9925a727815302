/* A view, and how it is iterated and coloured: what render, tiles and movies have in common. */
#pragma once

#include "formats/location/location.h"
#include "kernels/fractal/launch.h"
#include "ops/operation.h"
#include "render/look.h"
#include "render/precision.h"

struct style {
    uint64_t iterations;      /* 0 for auto, until picture_resolve */
    double cycle;             /* likewise */
    uint64_t most_iterations; /* that passes may go on to, or 0 if `iterations` is a hard limit */
    double bailout, offset;
    uint64_t samples;
    enum precision precision;
    enum precision default_precision; /* where none is named: auto or fast */
    enum shading shading;
    enum curve curve;
    enum coloring coloring;
    bool shortcuts;
    const char *palette;
    struct look_style look;
};

extern const struct param style_params[];

/* Pictures of one anchor at many depths all use the orbit of the deepest. */
struct shared_orbit {
    const struct view *deepest;
    uint64_t limit; /* the highest of theirs, as far as it is known */
};

struct picture {
    struct args args; /* the request's, over those of its `location`; they never change */
    struct ignored ignored;
    struct view view;
    struct style style;
    struct blob *colour_tables;
    struct region crop;
    const struct shared_orbit *shared_orbit; /* or NULL to get its own */
    double
        median; /* the middle smooth value that the probe saw; NaN if none, or if it did not run */
};

/* `location`, `palette-file` and `crop`. */
extern const struct param picture_params[];

/* It needs picture_free only if this succeeds. See resolve.h and report.h for what comes next. */
bool picture_parse(struct picture *, const struct args *, const struct limits *, struct error *);
void picture_free(struct picture *);

/* The whole view on another grid, of one sample a pixel. The copy owns nothing. */
struct picture picture_on_grid(const struct picture *, uint32_t columns, uint32_t rows);

/* The fastest that gets every stable sample right. */
enum precision picture_precision_needed(const struct picture *);

/* The precision that was asked for, or the one that `auto` stands for. For `fast` it is the one
 * to try: see fast.h. */
enum precision picture_precision(const struct picture *);

/* Lacks the tables that drawing.h adds. */
struct scene picture_scene(const struct picture *, enum product);
