/* Nothing goes on between requests: the cache keeps the points of an orbit that was cut short, and
 * the next request for it carries on from there. So a client that loses interest just stops asking.
 */
#include "base/json.h"
#include "reference/context.h"
#include "render/fast.h"
#include "render/render.h"
#include "render/resolve.h"

/* A probe cannot carry on in the next request, so it gets at least this long. */
#define LEAST_PROBE_SECONDS 0.5

static const struct param wait_params[] = {
    { "wait", PARAM_SECONDS, .fallback = "1", .max = 50,
      .help = "Answer after about this long if the orbit is not ready" },
    { 0 },
};

static bool may_need_orbit(const struct picture *picture)
{
    struct picture longest = *picture;
    longest.style.iterations = MAX(picture->style.iterations, picture->style.most_iterations);
    enum precision precision = picture_precision(&longest);
    return precision == PRECISION_PERTURB || precision == PRECISION_PERTURB32;
}

static bool prepare_orbit(struct picture picture, enum precision precision, struct task *task,
                          struct error *error)
{
    picture.style.precision = precision;
    struct scene scene = picture_scene(&picture, PRODUCT_PROBE);
    struct plan plan = { 0 };
    bool prepared = drawing_prepare(&plan, &scene, &picture, task, error);
    drawing_release(&plan);
    return prepared;
}

/* With iterations=auto, only the probe can tell how much of the orbit is needed. The check of
 * `fast` needs the orbit in f64 too. */
static bool prepare(struct picture *picture, struct task *task, struct error *error)
{
    if (!picture_resolve(picture, RESOLVE_STRETCH, task, error))
        return false;
    return !may_need_orbit(picture) ||
           (picture_resolve(picture, RESOLVE_LIMIT, task, error) &&
            prepare_orbit(*picture, picture->style.precision, task, error) &&
            (!fast_needs_check(picture) || prepare_orbit(*picture, PRECISION_AUTO, task, error)));
}

static struct blob *describe(bool ready, const struct orbit_progress *progress, struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_bool(&json, "ready", ready);
    json_real(&json, "progress", ready ? 1 : MIN(progress->share, 0.99));
    if (!ready)
        json_integer(&json, "points", (int64_t)progress->points);
    json_object_end(&json);
    return json_finish(&json, error);
}

static bool prefetch_run(const struct call *call, struct error *error)
{
    double wait;
    struct picture picture;
    if (!params_parse(wait_params, call->args, &wait, error) ||
        !picture_parse(&picture, call->args, call->limits, error))
        return false;
    struct task *task = call->task;
    struct orbit_watch watch = { .patience = wait };
    orbit_set_watch(&watch);
    task_set_budget(task, fmax(wait, LEAST_PROBE_SECONDS), "orbit");
    bool prepared = prepare(&picture, task, error);
    /* If it is the probe that ran out of time, asking again would only repeat it. */
    bool ready = prepared || !task_check(task, &(struct error){ 0 });
    task_set_budget(task, 0, NULL);
    orbit_set_watch(NULL);
    picture_free(&picture);
    if (!prepared && (error->status != STATUS_CANCELLED || !task_check(task, error)))
        return false;
    return sink_put_json(call->sink, describe(ready, &watch.progress, error), error);
}

const struct operation prefetch_operation = {
    .name = "orbit",
    .summary = "Work on the reference orbit of a deep view, and say how far it is",
    .params = PARAM_TABLES(wait_params, view_params, style_params, look_params, picture_params),
    .body_param = "location",
    .content_types = PARAM_CHOICES("application/json"),
    .json_schema = "{\"type\":\"object\",\"required\":[\"ready\",\"progress\"],\"properties\":{"
                   "\"ready\":{\"type\":\"boolean\"},\"progress\":{\"type\":\"number\"},"
                   "\"points\":{\"type\":\"integer\"}}}",
    .is_query = true,
    .run = prefetch_run,
};
