/* The plan for one image: strips of whole rows, or of whole columns. */
#pragma once

#include "encode/encoder.h"
#include "kernels/video/yuv.h"
#include "render/drawing.h"

struct strips {
    struct scene scene;
    struct region region;
    enum packing packing;

    /* Queues what makes a part's pixels without iterating, or is NULL. */
    void (*fill)(struct piece *, struct region, void *pixels);

    struct look look;     /* if the product has colour */
    bool is_slow, silent; /* as in a plan */
};

/* The strips of the picture's crop. */
struct strips strips_of(const struct picture *, struct strip_format);

/* Of strips that are packed as video. */
enum yuv_kind strips_yuv_kind(const struct strips *);

/* The plan without its inputs. */
struct plan strips_layout(const struct strips *);

/* Computes the reference orbit, if the scene needs one, and opens the run that draws them. */
struct run *strips_open(struct strips *, const struct picture *, struct task *, struct error *);

/* Copies the rest of a run's outputs to `to`, one after another. */
bool strips_gather(void *to, struct run *, struct error *);

/* The part of the region that these units of the plan are. */
struct region strips_part(const struct strips *, uint64_t first, uint64_t count);
