#include "movie/reel.h"

#include <stdlib.h>

#include "render/auto.h"

#define PREPARATION_SHARE 0.02 /* of the progress bar */

/* One is being written and one is about to end, so that a frame for each device keeps all busy. */
#define SPARE_FRAMES 2

/* One limit serves every frame, so that none can jump. The deeper end needs the most. */
static bool resolve_iterations_of_first(struct zoom *zoom, const struct call *call,
                                        struct error *error)
{
    struct picture first;
    if (!zoom_picture(zoom, 0, &first, error))
        return false;
    double median;
    bool done = auto_resolve(&first, call->limits, call->task, &median, error);
    zoom->last.style.iterations = first.style.iterations;
    picture_free(&first);
    return done;
}

bool reel_prepare(struct reel *reel, const struct call *call, struct error *error)
{
    struct zoom *zoom = &reel->zoom;
    bool fits_cycle = zoom->last.style.cycle == 0;
    double median;
    task_stage(call->task, PREPARATION_SHARE);
    return (!zoom_goes_out(zoom) || resolve_iterations_of_first(zoom, call, error)) &&
           auto_resolve(&zoom->last, call->limits, call->task, &median, error) &&
           zoom_trace_orbit(zoom, call->task, error) &&
           (!fits_cycle ||
            glide_plan(&reel->glide, zoom, median, reel->frames, call->limits, call->task, error));
}

static bool start_drawing(struct frame *frame, enum packing packing, struct task *task,
                          struct error *error)
{
    const struct picture *picture = &frame->picture;
    frame->strips = (struct strips){ picture_scene(picture, PRODUCT_RGBX), picture->crop, packing };
    struct plan plan;
    if (!strips_plan(&plan, &frame->strips, picture, task, error))
        return false;
    frame->run = run_open(task, &plan, error);
    drawing_release(&plan);
    return frame->run;
}

/* Needs close_frame only if it succeeds. */
static bool open_frame(struct frame *frame, const struct reel *reel, uint64_t number,
                       enum packing packing, struct task *task, struct error *error)
{
    double moment = reel->frames > 1 ? (double)number / (double)(reel->frames - 1) : 1;
    frame->number = number;
    if (!zoom_picture(&reel->zoom, moment, &frame->picture, error))
        return false;
    if (glide_apply(&reel->glide, moment, &frame->picture, error) &&
        start_drawing(frame, packing, task, error))
        return true;
    picture_free(&frame->picture);
    return false;
}

static void close_frame(struct frame *frame)
{
    run_close(frame->run);
    picture_free(&frame->picture);
}

bool reel_play(const struct reel *reel, enum packing packing, struct task *task,
               bool (*put)(void *context, const struct frame *, struct error *), void *context,
               struct error *error)
{
    size_t window = scheduler_report(task->scheduler).devices + SPARE_FRAMES;
    struct frame *ring = calloc(window, sizeof *ring);
    bool going = ring || fail_no_memory(error);
    uint64_t count = reel->last - reel->first + 1, opened = 0, closed = 0;
    task_phase(task, "render");
    while (going && closed < count) {
        if (opened < MIN(closed + window, count)) {
            struct frame *frame = &ring[opened % window];
            going = open_frame(frame, reel, reel->first + opened, packing, task, error);
            opened += going;
        } else {
            struct frame *frame = &ring[closed++ % window];
            double share = (double)closed / (double)count;
            task_stage(task, PREPARATION_SHARE + share * (1 - PREPARATION_SHARE));
            going = put(context, frame, error);
            close_frame(frame);
        }
    }
    while (closed < opened)
        close_frame(&ring[closed++ % window]);
    free(ring);
    return going;
}
