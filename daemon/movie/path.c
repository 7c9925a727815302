#include "movie/path.h"

#include <stdlib.h>
#include <string.h>

#include "formula/dynamics.h"
#include "formula/typed.h"
#include "movie/skew.h"
#include "render/unskew.h"

#define WORKING_BITS 128
#define MAX_FRAMES 1e12
#define FRAME_ROUNDING 1e-6 /* at · fps is meant as a whole frame if it is this close to one */

#define LEAST_FPS 0.001 /* a file has a decimal rate to this precision */
#define MOST_FPS 1e6
#define HALVINGS 48 /* of a search for a moment */

#define PATH(name) offsetof(struct path, name)

const struct param path_params[] = {
    { "from-span", PARAM_TEXT, PATH(from_span), "4",
      .help = "The span of the first frame; the other parameters name the last" },
    { "seconds", PARAM_SECONDS, PATH(seconds), "10", .help = "Length of the whole movie" },
    { "fps", PARAM_TEXT, PATH(fps_text), "30",
      .help = "Frames a second: a number, or a fraction such as 30000/1001" },
    { "ease", PARAM_SECONDS, PATH(ease), "0",
      .help = "Time spent speeding up at the start, and again slowing down at the end" },
    { "pace", PARAM_CHOICE, PATH(pace.kind), "smooth", .choices = PARAM_CHOICES("smooth", "steady"),
      .help = "Steady keeps each leg of a tour at one rate, and ease blends it into the next" },
    { "hold", PARAM_SECONDS, PATH(hold), "0", .help = "Time spent at rest on the last view" },
    { "spin", PARAM_REAL, PATH(spin), "0", -1e6, 1e6,
      .help = "Degrees that rotate gains a second, on its way to the last frame's" },
    { "drift", PARAM_REAL, PATH(drift), "0", -1e6, 1e6,
      .help = "Rounds that the palette's offset gains a second, likewise" },
    { "keyframes", PARAM_FILE, PATH(keyframes),
      .help = "A tour: a JSON array of up to 256 objects, each with at (seconds) and any of re, "
              "im, span, zoom, rotate, stretch, offset and julia" },
    { 0 },
};

static double octaves_between(const struct view *from, const struct view *to)
{
    MPFR_DECL_INIT(ratio, WORKING_BITS);
    mpfr_div(ratio, from->span_y, to->span_y, MPFR_RNDN);
    mpfr_log2(ratio, ratio, MPFR_RNDN);
    return mpfr_get_d(ratio, MPFR_RNDN);
}

/* How much deeper a straight zoom ends than it starts. */
static double path_octaves(const struct path *path)
{
    return octaves_between(&path->keys.each[0].view, &path->keys.each[1].view);
}

/* ---- Parameters ---- */

/* Fails if the request gives any of these parameters a value other than 0. */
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

static bool parse_rate(struct path *path, struct error *error)
{
    static const struct param decimal = { "fps", PARAM_REAL, PATH(fps), NULL, LEAST_FPS, MOST_FPS };
    struct frame_rate *rate = &path->rate;
    if (!strchr(path->fps_text, '/')) {
        if (!param_parse(&decimal, path->fps_text, path, error))
            return false;
        rate->seconds = lround(1 / LEAST_FPS);
        rate->frames = lround(path->fps * (double)rate->seconds);
        return true;
    }
    char *end;
    rate->frames = strtol(path->fps_text, &end, 10);
    rate->seconds = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    path->fps = (double)rate->frames / (double)MAX(rate->seconds, 1);
    return (!*end && rate->seconds > 0 && (double)MAX(rate->frames, rate->seconds) <= MOST_FPS &&
            path->fps >= LEAST_FPS) ||
           fail(error, STATUS_INVALID,
                "fps as a fraction needs two whole numbers up to %.0f, such as 30000/1001, and "
                "must be at least %g; not '%.64s'",
                MOST_FPS, LEAST_FPS, path->fps_text);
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
           (!path->keyframes || refuse_any(args, PARAM_CHOICES("from-span"), "keyframes", error)) &&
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
    path->travel = frame_of(&keys[path->keys.count - 1], path->fps);
    path->pace.ease = path->ease * path->fps / path->travel;
    if (!refuse_any(args, PARAM_CHOICES("seconds", "from-span", "hold"),
                    "keyframes, which set the views and their times", error) ||
        (path->pace.kind == PACE_SMOOTH &&
         !refuse_any(args, PARAM_CHOICES("ease"), "keyframes, unless pace=steady", error)) ||
        !set_frames(path, ceil(path->travel) + 1, error))
        return false;
    for (size_t i = 1; i < path->keys.count; i++)
        if (!((keys[i].moment = frame_of(&keys[i], path->fps) / path->travel) > keys[i - 1].moment))
            return fail(error, STATUS_INVALID, "keyframes: at=%.17g is too near the key before",
                        keys[i].at);
    return true;
}

static bool check_one_centre(const struct keyframes *keys, const char *rival, struct error *error)
{
    const struct keyframe *stray = tour_key_off_centre(keys);
    return !stray || fail(error, STATUS_INVALID,
                          "%s is for a straight zoom, or keys at one centre; the view at %g s has "
                          "another re, im or julia than the deepest",
                          rival, stray->at);
}

/* This needs a turn on the host, because a deep key has numbers of millions of bits. */
static bool place_keys(struct path *path, const struct call *call, struct error *error)
{
    struct keyframes *keys = &path->keys;
    const struct limits *limits = call->limits;
    if (!(path->keyframes
              ? keyframes_parse(keys, path->keyframes, &path->named, limits, call->task, error)
              : keyframes_of_zoom(keys, path->from_span, &path->named, limits, call->task, error)))
        return false;
    if (path->keyframes && !path->is_tour) {
        if (!check_one_centre(keys, "projection=exponential", error))
            return false;
        keyframes_keep_ends(keys);
    }
    for (struct keyframe *key = keys->each; key < keys->each + keys->count; key++)
        key->orbit.deepest = &key->view;
    if (path->is_tour)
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
    if (path->is_tour)
        return time_tour(path, call->args, error);
    return path_is_strips(path) ? time_strips(path, call->args, error) : time_zoom(path, error);
}

/* `args` are the request's, perhaps with some of the keys'. Needs path_free only if it succeeds. */
static bool parse(struct path *path, const struct args *args, const struct call *call,
                  struct error *error)
{
    *path = (struct path){ 0 };
    if (!params_parse(path_params, call->args, path, error) || !parse_rate(path, error) ||
        !picture_parse(&path->named, args, call->limits, error))
        return false;
    if (!args_find(args, "precision")) /* a location's precision suits only its own depth */
        path->named.style.precision = path->named.style.default_precision;
    path->is_tour = path->keyframes && !path_is_strips(path);
    if (set_keys(path, call, error))
        return true;
    path_free(path);
    return false;
}

/* If only the keys name a formula or a flip, the whole movie is parsed again with it. */
static bool parse_again(struct path *path, const struct call *call, struct error *error)
{
    struct args args = { 0 };
    bool done =
        args_add_all(&args, call->args, error) && args_add_all(&args, &path->keys.shared, error);
    path_free(path);
    done = done && parse(path, &args, call, error);
    args_free(&args);
    return done;
}

static bool check_shared(const struct path *path, struct error *error)
{
    const struct view *named = &path->named.view;
    for (const struct keyframe *key = path->keys.each; key < path->keys.each + path->keys.count;
         key++) {
        if (memcmp(&key->view.formula, &named->formula, sizeof named->formula) != 0 ||
            !typed_formulas_agree(key->view.typed, named->typed) || key->view.flip != named->flip)
            return fail(error, STATUS_INVALID,
                        "keyframes: a movie has one %s, but the key at %g s has another",
                        key->view.flip != named->flip ? "flip" : "formula", key->at);
    }
    return true;
}

bool path_parse(struct path *path, const struct call *call, struct error *error)
{
    if (!parse(path, call->args, call, error) ||
        (path->keys.shared.count && !parse_again(path, call, error)))
        return false;
    if (check_shared(path, error))
        return true;
    path_free(path);
    return false;
}

void path_free(struct path *path)
{
    keyframes_free(&path->keys);
    picture_free(&path->named);
}

/* ---- Stretch ---- */

/* Only a formula that folds has skewed places. Strips have one stretch, in order to join. */
static bool stretch_changes(const struct path *path, const struct keyframe *from)
{
    const struct view *start = &from->view, *end = &from[1].view;
    bool has_skew = formula_has_folds(&end->formula) && !formula_needs_typing(end->typed);
    if (path->is_tour)
        return from[1].changes_stretch ||
               (has_skew && (start->stretch_is_auto || end->stretch_is_auto));
    return has_skew && (end->stretch_is_auto || end->stretch.octaves != 0) &&
           !path_is_strips(path) && !mpfr_equal_p(start->span_y, end->span_y);
}

bool path_unskew(struct path *path, const struct call *call, struct error *error)
{
    struct picture *named = &path->named;
    struct keyframes *keys = &path->keys;
    const struct view *where = path->keyframes ? &keyframes_deepest(keys)->view : &named->view;
    if (named->view.stretch_is_auto &&
        !(unskew_resolve(named, where, call->task, error) && set_keys(path, call, error)))
        return false;
    struct keyframe *last = &keys->each[keys->count - 1], *deepest = keyframes_deepest(keys);
    for (struct keyframe *key = path->is_tour ? keys->each : last; key <= last; key++) {
        bool is_settled = (key == deepest || !path->is_tour) && named->view.stretch_is_auto &&
                          key->view.stretch.octaves == named->view.stretch.octaves;
        if (key->view.stretch_is_auto && !is_settled && formula_has_folds(&key->view.formula) &&
            !skew_fit_key(key, named, call, error))
            return false;
    }
    for (struct keyframe *from = keys->each; from < last; from++)
        if (stretch_changes(path, from) && !skew_plan_leg(from, !path->is_tour, named, call, error))
            return false;
    for (struct keyframe *key = keys->each; key <= last; key++)
        key->view.stretch_is_auto = named->view.stretch_is_auto; /* so that a reply says it */
    return true;
}

bool path_check_straight(const struct path *path, const char *rival, struct error *error)
{
    for (size_t i = 0; i + 1 < path->keys.count; i++)
        if (stretch_changes(path, &path->keys.each[i]))
            return fail(error, STATUS_INVALID,
                        "%s cannot follow a stretch that changes with depth; leave it out, or for "
                        "one stretch throughout, give that in numbers and zoom by keyframes",
                        rival);
    return !path->is_tour || check_one_centre(&path->keys, rival, error);
}

/* ---- Moments ---- */

bool path_is_strips(const struct path *path)
{
    return path->named.view.projection == PROJECTION_EXPONENTIAL;
}

/* No leg of a tour goes at more than twice its mean rate. */
double path_most_octaves_a_frame(const struct path *path)
{
    double most = 0;
    for (const struct keyframe *key = path->keys.each; key + 1 < path->keys.each + path->keys.count;
         key++)
        most = fmax(most, fabs(octaves_between(&key->view, &key[1].view)) /
                              (key[1].moment - key->moment));
    return (path->is_tour ? 2 : 1) * most / path->travel;
}

double path_moment_at_depth(const struct path *path, double octaves)
{
    const struct keyframe *top = keyframes_shallowest(&path->keys);
    const struct keyframe *bottom = keyframes_deepest(&path->keys);
    double above = top->moment, below = bottom->moment;
    double part = octaves / octaves_between(&top->view, &bottom->view);
    if (part >= 1 || !path->is_tour)
        return part >= 1 ? below : above + (below - above) * part;
    for (int i = 0; i < HALVINGS; i++) {
        struct picture picture;
        double middle = (above + below) / 2;
        tour_locate(&path->keys, path->pace, middle, &picture);
        *(octaves_between(&top->view, &picture.view) < octaves ? &above : &below) = middle;
        view_free(&picture.view);
    }
    return below;
}

double path_moment(const struct path *path, uint64_t frame)
{
    double number = (double)frame, moving = moving_frames(path), ramp = ramp_frames(path);
    if (path_is_strips(path) && frame > 0) /* the last goes past the shallower end */
        return path_octaves(path) > 0 ? 1 - number / path->travel : number / path->travel;
    if (path_is_strips(path))
        return path_octaves(path) >= 0;
    if (path->is_tour)
        return fmin(number / path->travel, 1);
    if (number >= moving)
        return 1;
    return number <= moving - ramp ? tour_eased(number, ramp) / path->travel
                                   : 1 - tour_eased(moving - number, ramp) / path->travel;
}

/* ---- Pictures ---- */

static void zoom_locate(const struct keyframes *keys, double moment, struct picture *picture)
{
    const struct keyframe *first = &keys->each[0], *last = &keys->each[1];
    MPFR_DECL_INIT(span, WORKING_BITS);
    MPFR_DECL_INIT(power, WORKING_BITS);
    mpfr_set_d(power, moment, MPFR_RNDN);
    mpfr_div(span, last->view.span_y, first->view.span_y, MPFR_RNDN);
    mpfr_pow(span, span, power, MPFR_RNDN);
    mpfr_mul(span, span, first->view.span_y, MPFR_RNDN);
    decimal_round_span(span);
    view_init(&picture->view, &last->place->view, moment == 1 ? last->view.span_y : span);
    picture->shared_orbit = &last->place->orbit;
}

void path_picture(const struct path *path, double moment, struct picture *picture)
{
    const struct view *named = &path->named.view;
    struct view *view = &picture->view;
    *picture = path->named;
    struct leg_point point = { path->keys.each, moment };
    if (path->is_tour)
        point = tour_locate(&path->keys, path->pace, moment, picture);
    else
        zoom_locate(&path->keys, moment, picture);
    if (!path_is_strips(path))
        skew_apply(view, point.from, point.progress);
    double seconds_to_go = (1 - moment) * path->travel / path->fps;
    view_turn_to(view, view->rotate_degrees - path->spin * seconds_to_go);
    picture->style.offset -= path->drift * seconds_to_go;
    view->computed = (struct computed){
        .points = path->keyframes,
        .span = !mpfr_equal_p(view->span_y, named->span_y),
        .stretch = named->computed.stretch || view->stretch.octaves != named->stretch.octaves ||
                   view->stretch.degrees != named->stretch.degrees,
    };
}
