/* A view, and how it is iterated and coloured: what render, tiles and movies have in common. */
#pragma once

#include "formats/location/location.h"
#include "kernels/fractal/launch.h"
#include "ops/operation.h"
#include "render/look.h"
#include "render/precision.h"

struct style {
    uint64_t iterations; /* 0 for auto, until auto_resolve */
    double cycle;        /* likewise */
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
    struct args args; /* the request's, over those of its `location` */
    struct ignored ignored;
    struct view view;
    struct style style;
    struct blob *colour_tables;
    struct region crop;
    const struct shared_orbit *shared_orbit; /* or NULL to get its own */
};

/* `location`, `palette-file` and `crop`. */
extern const struct param picture_params[];

/* It needs picture_free only if these succeed. For the placement, see view_parse_at. */
bool picture_parse(struct picture *, const struct args *, const struct limits *, struct error *);
bool picture_parse_at(struct picture *, const struct placement *, const struct args *,
                      const struct limits *, struct error *);
void picture_free(struct picture *);

/* The precision that was asked for, or the one that `auto` stands for. For `fast` it is the one
 * to try: see fast.h. */
enum precision picture_precision(const struct picture *);

/* Lacks the tables that drawing.h adds. */
struct scene picture_scene(const struct picture *, enum product);
