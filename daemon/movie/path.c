#include "movie/path.h"

#include <string.h>

#include "movie/tour.h"
#include "movie/y4m.h"
#include "render/fast.h"
#include "render/image_file.h"
#include "render/unskew.h"

#define WORKING_BITS 128
#define MAX_FRAMES 1e12
#define FRAME_ROUNDING 1e-6 /* at · fps is meant as a whole frame if it is this close to one */

#define PATH(name) offsetof(struct path, name)

const struct param path_params[] = {
    { "from-span", PARAM_TEXT, PATH(from_span), "4",
      .help = "The span of the first frame; the other parameters name the last" },
    { "seconds", PARAM_SECONDS, PATH(seconds), "10", .help = "Length of the whole movie" },
    { "fps", PARAM_REAL, PATH(fps), "30", Y4M_MIN_FPS, 1e6, .help = "Frames a second" },
    { "ease", PARAM_SECONDS, PATH(ease), "0",
      .help = "Time spent speeding up at the start, and again slowing down at the end" },
    { "hold", PARAM_SECONDS, PATH(hold), "0", .help = "Time spent at rest on the last view" },
    { "spin", PARAM_REAL, PATH(spin), "0", -1e6, 1e6,
      .help = "Degrees that rotate gains a second, on its way to the last frame's" },
    { "drift", PARAM_REAL, PATH(drift), "0", -1e6, 1e6,
      .help = "Rounds that the palette's offset gains a second, likewise" },
    { "keyframes", PARAM_FILE, PATH(keyframes),
      .help = "A tour: a JSON array of up to 256 objects, each with at (seconds) and any of re, "
              "im, span, rotate, offset and julia" },
    { 0 },
};

/* ---- Parameters ---- */

/* The first of the names that the request sets to other than its default is an error. */
static bool refuse_any(const struct args *args, const char *const *names, const char *rival,
                       struct error *error)
{
    for (; *names; names++) {
        const struct arg *arg = args_find(args, *names);
        if (arg && (!arg->text || strcmp(arg->text, "0") != 0))
            return fail(error, STATUS_INVALID, "%s cannot go with %s", *names, rival);
    }
    return true;
}

static bool set_frames(struct path *path, double frames, struct error *error)
{
    if (frames > MAX_FRAMES)
        return fail(error, STATUS_LIMIT, "seconds times fps is %g frames; at most %g are possible",
                    frames, MAX_FRAMES);
    path->frames = (uint64_t)frames;
    return true;
}

/* The frames in which a zoom moves, and those of each of its two ramps. */
static double moving_frames(const struct path *path)
{
    return fmax((double)(path->frames - 1) - path->hold * path->fps, 0);
}

static double ramp_frames(const struct path *path)
{
    return fmin(path->ease * path->fps, moving_frames(path) / 2);
}

static bool time_zoom(struct path *path, struct error *error)
{
    double frames = round(path->seconds * path->fps);
    if (frames < 1)
        return fail(error, STATUS_INVALID, "seconds=%g at fps=%g is less than one frame",
                    path->seconds, path->fps);
    if ((2 * path->ease + path->hold - path->seconds) * path->fps > FRAME_ROUNDING)
        return fail(error, STATUS_INVALID,
                    "twice ease=%g and hold=%g take longer than the movie, seconds=%g", path->ease,
                    path->hold, path->seconds);
    if (!set_frames(path, frames, error))
        return false;
    path->travel = moving_frames(path) - ramp_frames(path);
    return true;
}

static bool time_strips(struct path *path, const struct args *args, struct error *error)
{
    path->travel = fabs(path_octaves(path));
    return refuse_any(args, PARAM_CHOICES("seconds", "ease", "hold", "spin", "drift"),
                      "projection=exponential, whose frames are an octave each", error) &&
           set_frames(path, ceil(path->travel - FRAME_ROUNDING) + 1, error);
}

static double frame_of(const struct keyframe *key, double fps)
{
    double frame = key->at * fps;
    return round(frame) > 0 && fabs(frame - round(frame)) < FRAME_ROUNDING ? round(frame) : frame;
}

static bool time_tour(struct path *path, const struct args *args, struct error *error)
{
    struct keyframe *keys = path->keys.each;
    if (path_is_strips(path))
        return fail(error, STATUS_INVALID, "projection=exponential cannot go with keyframes");
    path->travel = frame_of(&keys[path->keys.count - 1], path->fps);
    if (!refuse_any(args, PARAM_CHOICES("seconds", "from-span", "ease", "hold"),
                    "keyframes, which set the views and their times", error) ||
        !set_frames(path, ceil(path->travel) + 1, error))
        return false;
    for (size_t i = 1; i < path->keys.count; i++)
        if (!((keys[i].moment = frame_of(&keys[i], path->fps) / path->travel) > keys[i - 1].moment))
            return fail(error, STATUS_INVALID, "keyframes: at=%.17g is too near the key before",
                        keys[i].at);
    return true;
}

/* At depth, a key has numbers of millions of bits. */
static bool place_keys(struct path *path, const struct call *call, struct error *error)
{
    struct keyframes *keys = &path->keys;
    const struct view *named = &path->named.view;
    const struct limits *limits = call->limits;
    if (!(path->keyframes
              ? keyframes_parse(keys, path->keyframes, &path->named, limits, call->task, error)
              : keyframes_of_zoom(keys, path->from_span, &path->named, limits, error)))
        return false;
    for (struct keyframe *key = keys->each; key < keys->each + keys->count; key++) {
        double degrees = key->view.rotate_degrees; /* the stretch is named for one angle */
        key->view.rotate_degrees = named->rotate_degrees;
        view_turn_to(&key->view, degrees);
        key->view.stretch_is_auto = named->stretch_is_auto; /* so that a reply says what it is */
        key->orbit.deepest = &key->view;
    }
    if (path->keyframes)
        return tour_find_places(keys, call->task, error);
    keys->each[0].place = keys->each[1].place = &keys->each[path_octaves(path) >= 0];
    return true;
}

static bool set_keys(struct path *path, const struct call *call, struct error *error)
{
    keyframes_free(&path->keys);
    if (!task_host_enter(call->task, error))
        return false;
    bool placed = place_keys(path, call, error);
    task_host_leave(call->task);
    if (!placed)
        return false;
    if (path->keyframes)
        return time_tour(path, call->args, error);
    return path_is_strips(path) ? time_strips(path, call->args, error) : time_zoom(path, error);
}

bool path_parse(struct path *path, const struct call *call, struct error *error)
{
    const struct args *args = call->args;
    *path = (struct path){ 0 };
    if (!params_parse(path_params, args, path, error) ||
        !picture_parse(&path->named, args, call->limits, error))
        return false;
    if (!args_find(args, "precision")) /* a location's suits only its own depth */
        path->named.style.precision = path->named.style.default_precision;
    if (set_keys(path, call, error))
        return true;
    path_free(path);
    return false;
}

void path_free(struct path *path)
{
    keyframes_free(&path->keys);
    picture_free(&path->named);
}

bool path_unskew(struct path *path, const struct call *call, struct error *error)
{
    const struct keyframe *keys = path->keys.each, *deepest = keys;
    for (const struct keyframe *key = keys; key < keys + path->keys.count; key++)
        if (mpfr_lessequal_p(key->view.span_y, deepest->view.span_y))
            deepest = key;
    const struct view *where = path->keyframes ? &deepest->view : &path->named.view;
    return !path->named.view.stretch_is_auto ||
           (unskew_resolve(&path->named, where, call->limits, call->task, error) &&
            set_keys(path, call, error));
}

/* ---- Moments ---- */

bool path_is_strips(const struct path *path)
{
    return path->named.view.projection == PROJECTION_EXPONENTIAL;
}

double path_octaves(const struct path *path)
{
    MPFR_DECL_INIT(ratio, WORKING_BITS);
    mpfr_div(ratio, path->keys.each[0].view.span_y, path->keys.each[1].view.span_y, MPFR_RNDN);
    mpfr_log2(ratio, ratio, MPFR_RNDN);
    return mpfr_get_d(ratio, MPFR_RNDN);
}

/* The way gone so many frames from rest, while the speed rises as 3x² − 2x³ over the ramp. */
static double eased(double frames, double ramp)
{
    if (frames >= ramp)
        return frames - ramp / 2;
    double x = frames / ramp;
    return ramp * x * x * x * (1 - x / 2);
}

double path_moment(const struct path *path, uint64_t frame)
{
    double number = (double)frame, moving = moving_frames(path), ramp = ramp_frames(path);
    if (path_is_strips(path) && frame > 0) /* the last goes past the shallower end */
        return path_octaves(path) > 0 ? 1 - number / path->travel : number / path->travel;
    if (path_is_strips(path))
        return path_octaves(path) >= 0;
    if (path->keyframes)
        return fmin(number / path->travel, 1);
    if (number >= moving)
        return 1;
    return number <= moving - ramp ? eased(number, ramp) / path->travel
                                   : 1 - eased(moving - number, ramp) / path->travel;
}

/* ---- Pictures ---- */

/* The span has only the digits that a frame's query holds, so that `render` draws the same. */
static void zoom_locate(const struct keyframes *keys, double moment, struct picture *picture)
{
    const struct keyframe *first = &keys->each[0], *last = &keys->each[1];
    MPFR_DECL_INIT(span, WORKING_BITS);
    MPFR_DECL_INIT(power, WORKING_BITS);
    mpfr_set_d(power, moment, MPFR_RNDN);
    mpfr_div(span, last->view.span_y, first->view.span_y, MPFR_RNDN);
    mpfr_pow(span, span, power, MPFR_RNDN);
    mpfr_mul(span, span, first->view.span_y, MPFR_RNDN);
    decimal_round(span, span, VIEW_SPAN_DIGITS);
    view_init(&picture->view, &last->place->view, moment == 1 ? last->view.span_y : span);
    picture->shared_orbit = &last->place->orbit;
}

void path_picture(const struct path *path, double moment, struct picture *picture)
{
    const struct picture *named = &path->named;
    *picture = (struct picture){ .ignored = named->ignored,
                                 .style = named->style,
                                 .colour_tables = blob_retain(named->colour_tables),
                                 .crop = named->crop };
    (path->keyframes ? tour_locate : zoom_locate)(&path->keys, moment, picture);
    double seconds_to_go = (1 - moment) * path->travel / path->fps;
    view_turn_to(&picture->view, picture->view.rotate_degrees - path->spin * seconds_to_go);
    picture->style.offset -= path->drift * seconds_to_go;
}

bool path_plan(struct plan *plan, struct strips *strips, const struct path *path,
               struct picture *picture, struct strip_format format, struct task *task,
               struct error *error)
{
    struct picture asked = *picture;
    asked.args = path->named.args;
    if (!fast_resolve(&asked, task, error))
        return false;
    picture->style.precision = asked.style.precision;
    *strips = image_file_strips(picture, format);
    bool done = strips_plan(plan, strips, picture, task, error);
    task_phase(task, "render");
    return done;
}

/* What is as in the named picture keeps the request's own text. */
bool path_describe(const struct path *path, struct picture *picture, struct task *task,
                   struct error *error)
{
    const struct picture *named = &path->named;
    const struct view *view = &picture->view;
    struct args *args = &picture->args;
    return args_add_all(args, &named->args, error) &&
           (mpfr_equal_p(view->span_y, named->view.span_y) || view_put_span(args, view, error)) &&
           (!path->keyframes || view_put_points(args, view, task, error)) &&
           (view->rotate_degrees == named->view.rotate_degrees ||
            view_put_angles(args, view, error)) &&
           (picture->style.offset == named->style.offset ||
            args_set_number(args, "offset", picture->style.offset, error));
}
