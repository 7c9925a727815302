#include "movie/pipeline.h"

#include <stdlib.h>

#include "base/memory.h"
#include "movie/resample.h"
#include "render/losses.h"
#include "render/resolve.h"

#define PREPARATION_SHARE 0.02 /* of the progress bar */

/* One is being written and one is about to end, so that a frame for each device keeps all busy.
 * Two more let the last passes of neighbouring frames, which have few samples, run side by side. */
#define SPARE_FRAMES 4

/* After a frame that took this much of devices' time, the next is not first tried as one piece. */
#define SLOW_FRAME_SECONDS 0.02

#define FORESEEN_FRAMES 32

/* Refuses now what one of the wanted frames would (render/losses.h), as far as a few can tell. */
static bool foresee(const struct pipeline *pipeline, struct task *task, struct error *error)
{
    const struct path *path = &pipeline->path;
    uint64_t stride = (pipeline->last - pipeline->first) / FORESEEN_FRAMES + 1;
    bool done = true;
    for (uint64_t back = 0; done && back <= pipeline->last - pipeline->first; back += stride) {
        struct picture picture;
        double moment = path_moment(path, pipeline->last - back);
        path_picture(path, moment, &picture);
        interpolation_apply(&pipeline->interpolation, moment, &picture);
        done = losses_foresee(&picture, task, error);
        view_free(&picture.view);
    }
    return done;
}

bool pipeline_prepare(struct pipeline *pipeline, const struct call *call, struct error *error)
{
    task_stage(call->task, PREPARATION_SHARE);
    return path_unskew(&pipeline->path, call, error) &&
           interpolation_plan(&pipeline->interpolation, &pipeline->path, call, error) &&
           (!pipeline->path.named.view.typed || foresee(pipeline, call->task, error));
}

void pipeline_free(struct pipeline *pipeline)
{
    interpolation_free(&pipeline->interpolation);
    path_free(&pipeline->path);
}

static struct run *start_drawing(struct frame *frame, struct strip_format format, bool is_slow,
                                 struct task *task, struct error *error)
{
    if (!picture_resolve(&frame->picture, RESOLVE_PRECISION, task, error))
        return NULL;
    frame->strips = strips_of(&frame->picture, format);
    frame->strips.is_slow = is_slow;
    return strips_open(&frame->strips, &frame->picture, task, error);
}

/* Needs close_frame only if it succeeds. */
static bool open_frame(struct frame *frame, const struct pipeline *pipeline,
                       struct resampler *resampler, struct strip_format format, bool is_slow,
                       struct task *task, struct error *error)
{
    const struct path *path = &pipeline->path;
    struct picture *picture = &frame->picture;
    double moment = path_moment(path, frame->number);
    path_picture(path, moment, picture);
    interpolation_apply(&pipeline->interpolation, moment, picture);
    frame->run = pipeline->resample
                     ? resample_open(resampler, &frame->strips, path, &pipeline->interpolation,
                                     picture, format, task, error)
                     : start_drawing(frame, format, is_slow, task, error);
    if (!frame->run)
        view_free(&picture->view);
    return frame->run;
}

static void close_frame(struct frame *frame)
{
    run_close(frame->run);
    view_free(&frame->picture.view);
}

bool pipeline_run(const struct pipeline *pipeline, struct strip_format format, struct task *task,
                  bool (*put)(void *context, struct frame *, struct error *), void *context,
                  struct error *error)
{
    size_t window = scheduler_report(task->scheduler).devices + SPARE_FRAMES;
    while (pipeline->resample && window > 1 &&
           memory_in_use() + resample_memory(&pipeline->path, format.product, window) >
               memory_limit())
        window--;
    struct frame *ring = calloc(window, sizeof *ring);
    struct resampler resampler = { .last_frame = pipeline->last };
    bool going = ring || fail_no_memory(error), is_slow = false;
    uint64_t count = pipeline->last - pipeline->first + 1, opened = pipeline->kept, closed = opened;
    task_phase(task, "render");
    while (going && closed < count) {
        if (opened < MIN(closed + window, count)) {
            struct frame *frame = &ring[opened % window];
            frame->number = pipeline->first + opened;
            going = open_frame(frame, pipeline, &resampler, format, is_slow, task, error);
            opened += going;
        } else {
            struct frame *frame = &ring[closed++ % window];
            double share = (double)closed / (double)count;
            task_stage(task, PREPARATION_SHARE + share * (1 - PREPARATION_SHARE));
            going = put(context, frame, error);
            is_slow = run_seconds(frame->run) > SLOW_FRAME_SECONDS;
            close_frame(frame);
        }
    }
    while (closed < opened)
        close_frame(&ring[closed++ % window]);
    resampler_free(&resampler);
    free(ring);
    return going;
}
