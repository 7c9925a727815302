#include "render/render.h"

#include "render/auto.h"
#include "render/fast.h"
#include "render/image_file.h"
#include "render/report.h"
#include "render/unskew.h"

#define PROBE_SHARE 0.1 /* of the progress bar */
#define ORBIT_SHARE 0.2

/* A picture whose probe took this much of devices' time, with no other work, is no easy one. */
#define SLOW_PROBE_SECONDS 1e-3

struct render {
    struct picture picture;
    struct encoding encoding;
    uint64_t least_bytes;
};

/* Needs picture_free only if it succeeds. */
static bool parse(struct render *render, const struct placement *at, const struct call *call,
                  struct error *error)
{
    struct picture *picture = &render->picture;
    if (!encoding_parse(&render->encoding, NULL, call->args, error) ||
        !picture_parse_at(picture, at, call, error))
        return false;
    if (encoding_inherit(&render->encoding, &picture->args, error) &&
        encoding_check(&render->encoding, picture->crop.width, picture->crop.height,
                       &render->least_bytes, error))
        return true;
    picture_free(picture);
    return false;
}

static bool render_check(const struct call *call, uint64_t *result_bytes, struct error *error)
{
    struct render render;
    if (!parse(&render, NULL, call, error))
        return false;
    *result_bytes = render.least_bytes;
    picture_free(&render.picture);
    return true;
}

static struct run *open_image(const struct picture *picture, const struct encoding *encoding,
                              struct fast_check *check, struct task *task, struct error *error)
{
    struct strips strips = image_file_strips(picture, encoding->encoder->strip_format(encoding));
    struct plan plan;
    task_stage(task, ORBIT_SHARE);
    if (!strips_plan(&plan, &strips, picture, task, error))
        return NULL;
    plan.is_slow =
        task->device_seconds > SLOW_PROBE_SECONDS && scheduler_report(task->scheduler).runs == 0;
    struct run *run = NULL;
    if (fast_check_open(check, picture, task, error)) {
        task_phase(task, "render");
        run = run_open(task, &plan, error);
    }
    drawing_release(&plan);
    return run;
}

/* If `fast` fails its check, this succeeds with nothing written and `is_drawn` false. */
static bool try_drawing(struct picture *picture, const struct encoding *encoding,
                        const struct call *call, bool *is_drawn, struct error *error)
{
    struct task *task = call->task;
    double median = NAN;
    if ((!encoding->encoder->is_array || !picture->style.iterations) &&
        !auto_resolve(picture, task, &median, error))
        return false;
    struct fast_check check = { 0 };
    struct run *run = open_image(picture, encoding, &check, task, error);
    bool done = run && fast_check_finish(&check, is_drawn, error);
    fast_check_close(&check);
    if (done && *is_drawn) {
        task_stage(task, 1);
        done = image_file_put(call, picture, encoding, median, run, error);
    }
    run_close(run);
    return done;
}

static bool draw(struct picture *picture, const struct encoding *encoding, const struct call *call,
                 struct error *error)
{
    if (encoding->encoder->is_array)
        picture->style.samples = 1;
    task_stage(call->task, PROBE_SHARE);
    if (!unskew_resolve(picture, &picture->view, call->limits, call->task, error))
        return false;
    struct style asked = picture->style;
    bool is_drawn;
    if (!try_drawing(picture, encoding, call, &is_drawn, error))
        return false;
    if (is_drawn)
        return true;
    picture->style = asked;
    picture->style.precision = PRECISION_AUTO;
    return try_drawing(picture, encoding, call, &is_drawn, error);
}

bool render_at(const struct placement *at, const struct call *call, struct error *error)
{
    struct render render;
    if (!parse(&render, at, call, error))
        return false;
    bool done = draw(&render.picture, &render.encoding, call, error);
    picture_free(&render.picture);
    return done;
}

static bool render_run(const struct call *call, struct error *error)
{
    return render_at(NULL, call, error);
}

const struct operation render_operation = {
    .name = "render",
    .summary = "Draw a place in the Mandelbrot set, or in a Julia set, at any depth",
    .params = PARAM_TABLES(view_params, style_params, look_params, picture_params, format_params,
                           encoding_params),
    .body_param = "location",
    .content_types = encoding_content_types,
    .headers = report_header_names,
    .check = render_check,
    .run = render_run,
};
