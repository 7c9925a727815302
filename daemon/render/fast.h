/* precision=fast: whether perturbation in f32 is good enough for a view. The answer depends on the
 * whole view and its style, and on neither crop nor device. */
#pragma once

#include "render/picture.h"

/* A sparse grid over the view, being drawn both in perturb32 and as `auto` would. */
struct fast_check {
    struct run *in_f32, *in_f64; /* NULL if the picture needs no check */
    uint32_t columns, rows;
    float shrink_x, shrink_y; /* a real sample's sides, over those of the grid's */
    uint64_t limit;
    bool limit_is_auto;
};

/* The picture has its iterations. The check takes as long as its slowest sample, so open the
 * picture's own run before finishing it. Needs fast_check_close even if it fails. */
bool fast_check_open(struct fast_check *, const struct picture *, struct task *, struct error *);

/* If the check has not passed, the picture is to be drawn with PRECISION_AUTO. */
bool fast_check_finish(struct fast_check *, bool *passed, struct error *);

void fast_check_close(struct fast_check *);

/* All three, for a caller with nothing to do meanwhile. It changes the style if need be. */
bool fast_resolve(struct picture *, struct task *, struct error *);
