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

    struct look look; /* if the product has colour */
};

/* Of strips that are packed as video. */
enum yuv_kind strips_yuv_kind(const struct strips *);

/* The plan without its inputs. */
struct plan strips_layout(const struct strips *);

/* The plan reads `strips` until its run has opened, and needs drawing_release if this succeeds. */
bool strips_plan(struct plan *, struct strips *, const struct picture *, struct task *,
                 struct error *);

/* The part of the region that these units of the plan are. */
struct region strips_part(const struct strips *, uint64_t first, uint64_t count);
