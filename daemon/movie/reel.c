#include "movie/reel.h"

#include <stdlib.h>

#include "render/image_file.h"

#define PREPARATION_SHARE 0.02 /* of the progress bar */

/* One is being written and one is about to end, so that a frame for each device keeps all busy. */
#define SPARE_FRAMES 2

bool reel_prepare(struct reel *reel, const struct call *call, struct error *error)
{
    task_stage(call->task, PREPARATION_SHARE);
    return glide_plan(&reel->glide, &reel->zoom, reel->frames, call, error);
}

static bool start_drawing(struct frame *frame, struct strip_format format, struct task *task,
                          struct error *error)
{
    const struct picture *picture = &frame->picture;
    frame->strips = image_file_strips(picture, format);
    struct plan plan;
    if (!strips_plan(&plan, &frame->strips, picture, task, error))
        return false;
    frame->run = run_open(task, &plan, error);
    drawing_release(&plan);
    return frame->run;
}

/* Needs close_frame only if it succeeds. */
static bool open_frame(struct frame *frame, const struct reel *reel, uint64_t number,
                       struct strip_format format, struct task *task, struct error *error)
{
    double moment = reel->frames > 1 ? (double)number / (double)(reel->frames - 1) : 1;
    frame->number = number;
    if (!zoom_picture(&reel->zoom, moment, &frame->picture, error))
        return false;
    if (glide_apply(&reel->glide, moment, &frame->picture, error) &&
        start_drawing(frame, format, task, error))
        return true;
    picture_free(&frame->picture);
    return false;
}

static void close_frame(struct frame *frame)
{
    run_close(frame->run);
    picture_free(&frame->picture);
}

bool reel_play(const struct reel *reel, struct strip_format format, struct task *task,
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
            going = open_frame(frame, reel, reel->first + opened, format, task, error);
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
