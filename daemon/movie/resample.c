#include "movie/resample.h"

#include "base/memory.h"
#include "device/allocator.h"
#include "render/resolve.h"
#include <inttypes.h>

#define WORKING_BITS 64
#define FEWEST_COLUMNS 8 /* that are left at the coarsest stride */
#define AHEAD_SHARE 16   /* of max-memory, at most */
#define INPUT_STRIPS (INPUT_COLOURS + 1)

/* ---- The strips' shape ---- */

struct shape {
    double radius; /* the filter's reach beyond a frame's corners, in pixels */
    uint32_t columns, rows, coarsest;
    uint32_t most_strips; /* that one frame needs */
};

/* Conformal, and with as many samples a pixel at the corners as were asked for. */
static struct shape shape_of(const struct picture *named)
{
    struct shape shape = { hypot(named->view.width, named->view.height) / 2 + 1, .coarsest = 2 };
    double columns = 2 * M_PI * shape.radius * (double)named->style.samples;
    while (2 * shape.coarsest * FEWEST_COLUMNS <= columns)
        shape.coarsest *= 2;
    shape.columns = (uint32_t)ceil(fmax(columns / shape.coarsest, FEWEST_COLUMNS)) * shape.coarsest;
    shape.rows = (uint32_t)ceil(shape.columns * M_LN2 / (2 * M_PI));
    shape.most_strips = (uint32_t)ceil(log2(shape.radius / RESAMPLE_HOLE)) + 1;
    return shape;
}

/* A stencil needs neighbours in the frame's own grid, so the derivative stands in for it. */
static struct look look_for(const struct picture *frame, enum product product)
{
    struct look look = look_of(frame, product);
    look.differences = DIFFERENCES_ANALYTIC;
    return look;
}

/* If not, smooth values will do, in a quarter of the memory. */
static bool needs_raw_samples(const struct look *look)
{
    return look_wants_derivative(look) || look->in_bands || look->has_value ||
           look->coloring == COLORING_TRAP || look->phase != 0;
}

static size_t strip_bytes(struct shape shape, const struct look *look)
{
    size_t each = needs_raw_samples(look) ? sizeof(struct raw_sample) : sizeof(double);
    return each * shape.columns * shape.rows;
}

static uint64_t strips_ahead(size_t bytes_each)
{
    return MIN(memory_limit() / AHEAD_SHARE / bytes_each, RESAMPLE_AHEAD);
}

/* One strip more than a frame shows is being made, and earlier frames keep those that they show.
 * A frame itself takes less than half a strip. */
uint64_t resample_memory(const struct path *path, enum product product, size_t frames)
{
    struct shape shape = shape_of(&path->named);
    struct look look = look_for(&path->named, product);
    size_t each = strip_bytes(shape, &look);
    double pace = fmin(path_most_octaves_a_frame(path), shape.most_strips);
    uint64_t behind = (uint64_t)ceil(pace * (double)(frames - 1));
    return (shape.most_strips + 1 + strips_ahead(each) + behind) * each + frames * (each / 2);
}

bool resample_check(const struct path *path, enum product product, struct scheduler *scheduler,
                    struct error *error)
{
    const struct picture *named = &path->named;
    if (path_is_strips(path))
        return fail(error, STATUS_INVALID, "resample=on cannot go with projection=exponential");
    if (!path_check_straight(path, "resample=on", error))
        return false;
    if (!view_has_square_pixels(&named->view))
        return fail(error, STATUS_INVALID,
                    "resample=on needs square pixels: give bbox the shape of the image");
    struct shape shape = shape_of(named);
    if (shape.most_strips > RESAMPLE_MAX_STRIPS)
        return fail(error, STATUS_LIMIT,
                    "with resample=on, a frame's diagonal is at most %d pixels",
                    (int)(RESAMPLE_HOLE * (1 << RESAMPLE_MAX_STRIPS)) - 2);
    struct look look = look_for(named, product);
    uint64_t room = scheduler ? scheduler_report(scheduler).room : 0;
    uint64_t bytes = (shape.most_strips + 1) * allocator_block_size(strip_bytes(shape, &look));
    return room == 0 || bytes <= room ||
           fail(error, STATUS_LIMIT,
                "resample=on needs %" PRIu64 " MiB on one device for frames of this size, and the "
                "largest has room for %" PRIu64 " MiB; use smaller frames or fewer samples",
                divide_up(bytes, MIB), room / MIB);
}

/* ---- Iterating ---- */

/* Of the shallowest frame. */
static mpfr_srcptr widest_span(const struct path *path)
{
    return keyframes_shallowest(&path->keys)->view.span_y;
}

/* Its limit is that of the deepest frame that shows it. */
static void strip_picture(struct picture *strip, const struct path *path,
                          const struct interpolation *interpolation, uint64_t number)
{
    const struct picture *named = &path->named;
    struct shape shape = shape_of(named);
    path_picture(path, keyframes_deepest(&path->keys)->moment, strip);
    interpolation_apply(interpolation, path_moment_at_depth(path, (double)number + 1), strip);
    strip->style.samples = 1;
    strip->crop = (struct region){ 0, 0, shape.columns, shape.rows };

    struct view *view = &strip->view;
    double pixels = 2 * shape.radius / hypot(shape.columns, shape.rows); /* to one of the strip's */
    mpfr_div_2ui(view->span_y, widest_span(path), number, MPFR_RNDN);
    mpfr_mul_d(view->span_y, view->span_y, pixels / named->view.height, MPFR_RNDN);
    mpfr_mul_ui(view->span_x, view->span_y, shape.columns, MPFR_RNDN);
    mpfr_mul_ui(view->span_y, view->span_y, shape.rows, MPFR_RNDN);
    view->width = shape.columns;
    view->height = shape.rows;
    view->projection = PROJECTION_EXPONENTIAL;
    view_turn_to(view, named->view.rotate_degrees);
}

/* What all of a movie's strips share. */
struct source {
    const struct path *path;
    const struct interpolation *interpolation;
    const struct look *look;
    struct task *task;
};

static struct held_strip *place_of(struct resampler *resampler, uint64_t number)
{
    return &resampler->held[number % COUNT_OF(resampler->held)];
}

static bool begin_strip(struct resampler *resampler, uint64_t number, const struct source *source,
                        struct error *error)
{
    struct held_strip *held = place_of(resampler, number);
    if (held->run || held->samples)
        return true;
    struct picture strip;
    strip_picture(&strip, source->path, source->interpolation, held->number = number);
    struct strip_format format = { needs_raw_samples(source->look) ? PRODUCT_RAW : PRODUCT_SMOOTH };
    if (picture_resolve(&strip, RESOLVE_PRECISION, source->task, error)) {
        struct strips strips = strips_of(&strip, format);
        strips.scene.iteration.wants_derivative = look_wants_derivative(source->look);
        strips.silent = true;
        held->run = strips_open(&strips, &strip, source->task, error);
    }
    view_free(&strip.view);
    return held->run;
}

static bool finish_strip(struct held_strip *held, size_t bytes, struct error *error)
{
    if (!held->run)
        return true;
    if (!(held->samples = blob_new(bytes, "a strip", error)) ||
        !strips_gather(held->samples->data, held->run, error))
        return false;
    run_close(held->run);
    held->run = NULL;
    return true;
}

/* ---- Frames ---- */

struct recipe {
    struct strips strips;
    struct resample_args args;
};

static void filter(struct piece *piece, struct region part, void *pixels)
{
    struct resample_args args = ((const struct recipe *)piece->recipe)->args;
    args.region = part;
    args.pixels = pixels;
    args.tables = piece_mirror(piece, piece->inputs[INPUT_COLOURS]);
    for (uint32_t i = 0; i < args.strip_count; i++)
        args.strips[i] = piece_mirror(piece, piece->inputs[INPUT_STRIPS + i]);
    piece_launch(piece, resample, &args);
}

/* The strips that a frame shows. */
struct reach {
    uint64_t first, end;
    double radius; /* of the first one's top row, in the frame's pixels */
};

static struct reach reach_of(const struct path *path, const struct picture *frame)
{
    struct shape shape = shape_of(&path->named);
    MPFR_DECL_INIT(zoom, WORKING_BITS);
    mpfr_div(zoom, widest_span(path), frame->view.span_y, MPFR_RNDN);
    uint64_t first = MAX(mpfr_get_exp(zoom) - 1, 0);
    mpfr_div_2ui(zoom, zoom, first, MPFR_RNDN);
    double radius = shape.radius * mpfr_get_d(zoom, MPFR_RNDN);
    uint32_t count = MIN((uint32_t)ceil(log2(radius / RESAMPLE_HOLE)), shape.most_strips);
    return (struct reach){ first, first + count, radius };
}

static void aim(struct resample_args *args, const struct path *path, const struct picture *frame,
                struct reach reach)
{
    struct shape shape = shape_of(&path->named);
    double turns = (frame->view.rotate_degrees - path->named.view.rotate_degrees) / 360;
    turns = frame->view.flip ? -turns : turns;

    args->width = frame->view.width;
    args->height = frame->view.height;
    args->is_raw = needs_raw_samples(&args->look);
    args->strip_count = reach.end - reach.first;
    args->columns = shape.columns;
    args->rows = shape.rows;
    args->coarsest = shape.coarsest;
    args->phase = reach.first * shape.rows % shape.coarsest;
    args->radius = (float)reach.radius;
    args->turns = (float)(turns - floor(turns));
    args->distance_scale = (float)(reach.radius / shape.rows * args->look.samples);
}

static void keep_only(struct resampler *resampler, struct reach kept)
{
    for (size_t i = 0; i < COUNT_OF(resampler->held); i++) {
        struct held_strip *held = &resampler->held[i];
        if (held->number < kept.first || held->number >= kept.end) {
            run_close(held->run);
            blob_release(held->samples);
            *held = (struct held_strip){ 0 };
        }
    }
}

static struct reach last_reach(const struct resampler *resampler, const struct path *path)
{
    struct picture frame;
    path_picture(path, path_moment(path, resampler->last_frame), &frame);
    struct reach last = reach_of(path, &frame);
    view_free(&frame.view);
    return last;
}

/* Gets the samples of the strips that a frame shows, and begins the next towards the last frame. */
static bool supply(struct resampler *resampler, struct reach shown, const struct source *source,
                   struct error *error)
{
    const struct path *path = source->path;
    size_t bytes = strip_bytes(shape_of(&path->named), source->look);
    uint64_t lead = strips_ahead(bytes);
    struct reach last = last_reach(resampler, path);
    bool out = last.first < shown.first;
    uint64_t extra =
        MIN(out ? shown.first - last.first : last.end - MIN(shown.end, last.end), lead);
    keep_only(resampler, (struct reach){ shown.first - out * extra, shown.end + !out * extra });

    uint64_t count = shown.end - shown.first;
    for (uint64_t begun = 0, done = 0; done < count; done++) {
        for (; begun < MIN(done + 1 + lead, count + extra); begun++)
            if (!begin_strip(resampler, out ? shown.end - 1 - begun : shown.first + begun, source,
                             error))
                return false;
        uint64_t number = out ? shown.end - 1 - done : shown.first + done;
        if (!finish_strip(place_of(resampler, number), bytes, error))
            return false;
    }
    return true;
}

struct run *resample_open(struct resampler *resampler, struct strips *strips,
                          const struct path *path, const struct interpolation *interpolation,
                          const struct picture *frame, struct strip_format format,
                          struct task *task, struct error *error)
{
    struct look look = look_for(frame, format.product);
    struct recipe recipe = { { { .product = look.product, .samples = look.samples },
                               frame->crop,
                               format.packing,
                               filter,
                               look },
                             { look } };
    *strips = recipe.strips;
    struct reach shown = reach_of(path, frame);
    aim(&recipe.args, path, frame, shown);
    if (!supply(resampler, shown, &(struct source){ path, interpolation, &look, task }, error))
        return NULL;

    struct plan plan = strips_layout(&recipe.strips);
    plan.recipe_size = sizeof recipe;
    plan.preload = true;
    plan.inputs[INPUT_COLOURS] = frame->colour_tables;
    for (uint64_t number = shown.first; number < shown.end; number++)
        plan.inputs[INPUT_STRIPS + number - shown.first] = place_of(resampler, number)->samples;
    return run_open(task, &plan, error);
}

void resampler_free(struct resampler *resampler)
{
    keep_only(resampler, (struct reach){ 0 });
}
